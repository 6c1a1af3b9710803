#include <vector>

#include "encoding/score.h"
#include "server/access/user.h"
#include "server/clients/client.h"
#include "server/commands/common/collections.h"
#include "server/config/config.h"
#include "storage/tree/sorter.h"
#include "storage/types/hash.h"
#include "storage/types/list.h"
#include "storage/types/sorted_set.h"
#include "storage/types/string.h"

namespace scoria {
namespace {

using ElementVisitor = absl::FunctionRef<void(std::string_view)>;

struct SortOptions {
  std::optional<std::string_view> by;
  bool sorts = true;  // False if BY names one key for all.
  bool alpha = false;
  End from = End::kFront;
  uint64_t skip = 0;
  uint64_t most = UINT64_MAX;
  std::vector<std::string_view> gets;
  std::optional<std::string_view> destination;
};

// Only a hash tag that comes before any wildcard, and so is in every key that the pattern forms, ties it to a slot.
bool StaysInSlot(std::string_view pattern, Slot slot) {
  const std::string_view fixed = pattern.substr(0, pattern.find_first_of("*?[\\"));
  return SlotOf(fixed) == slot && (fixed == pattern || HashTagOf(fixed) != fixed);
}

// A pattern can lead to any key.
void CheckPattern(const Call& call, std::string_view option, std::string_view pattern) {
  if (call.config.cluster.enabled && !call.txn.is_replay() && pattern != "#" &&
      !StaysInSlot(pattern, SlotOf(call.request[1]))) {
    throw Error("{} option of SORT denied in Cluster mode when keys formed by the pattern may be in different slots.",
                option);
  }
  if (call.client.unrestricted()) return;
  const auto allows = [&](const Selector& selector) {
    return selector.reads_all_keys() && !selector.Check(call.command, call.request);
  };
  if (std::ranges::none_of(call.client.user()->selectors(), allows)) {
    throw Error("{} option of SORT denied due to insufficient ACL permissions.", option);
  }
}

// [BY pattern] [LIMIT offset count] [GET pattern ...] [ASC | DESC] [ALPHA] [STORE destination]
SortOptions ParseSortOptions(Call& call) {
  Arguments& args = call.args;
  SortOptions options;
  while (!args.empty()) {
    if (args.Accept("ASC")) {
      options.from = End::kFront;
    } else if (args.Accept("DESC")) {
      options.from = End::kBack;
    } else if (args.Accept("ALPHA")) {
      options.alpha = true;
    } else if (args.Accept("LIMIT", 2)) {
      options.skip = std::max<int64_t>(args.NextInt64(), 0);
      options.most = args.NextInt64();  // A negative count is no limit.
    } else if (call.command.has(kWrite) && args.Accept("STORE")) {
      options.destination = args.Next();
    } else if (args.Accept("BY")) {
      options.by = args.Next();
      if (options.by->find('*') == std::string_view::npos) options.sorts = false;
      else CheckPattern(call, "BY", *options.by);
    } else if (args.Accept("GET")) {
      options.gets.push_back(args.Next());
      CheckPattern(call, "GET", options.gets.back());
    } else {
      throw SyntaxError();
    }
  }
  if (options.gets.empty()) options.gets = {"#"};
  return options;
}

// A pattern is `#` for the element itself, or `key` or `key->field`, where the element replaces the key's first `*`.
std::optional<std::string> LookUp(Call& call, std::string_view pattern, std::string_view element) {
  if (pattern == "#") return std::string(element);
  const size_t star = pattern.find('*');
  if (star == std::string_view::npos) return std::nullopt;
  const size_t arrow = pattern.find("->", star);
  const bool has_field = arrow != std::string_view::npos && arrow + 2 < pattern.size();
  Key key = call.Read(std::string(has_field ? pattern.substr(0, arrow) : pattern).replace(star, 1, element));
  if (!key.exists() || key.metadata().type != (has_field ? ValueType::kHash : ValueType::kString)) return std::nullopt;
  if (!has_field) return std::string(String(std::move(key)).Bytes());
  const std::optional<RowSlice> value = Hash(std::move(key)).Get(pattern.substr(arrow + 2));
  return value ? std::optional(std::string(value->bytes)) : std::nullopt;
}

// Equal numbers are in the order of their elements. A missing weight is zero, or precedes every text.
std::string SortKeyOf(Call& call, const SortOptions& options, std::string_view element) {
  const std::optional<std::string> weight = LookUp(call, options.by.value_or("#"), element);
  if (options.alpha) return weight ? '+' + *weight : "";
  return OrderKey(weight ? ToDouble(*weight, "One or more scores can't be converted into double") : 0, element);
}

// A set has no order of its own, and so no back to start from.
void ForEachElement(const Key& key, End from, uint64_t skip, uint64_t most, ElementVisitor visit) {
  const RankRange all{0, key.metadata().size};
  if (key.metadata().type == ValueType::kSet) {
    const RankRange range = all.Slice(End::kFront, skip, most);
    uint64_t rank = 0;
    MemberMap(key, ValueType::kSet, Family::kSetMembers).ForEach([&](const MemberEntry& entry) {
      if (rank >= range.first && rank < range.end()) visit(entry.member);
      ++rank;
    });
  } else if (key.metadata().type == ValueType::kSortedSet) {
    SortedSet(key).ForEach(all.Slice(from, skip, most), from, [&](const ScoredMember& entry) { visit(entry.member); });
  } else {
    List(key).ForEach(all.Slice(from, skip, most), from, visit);
  }
}

void ForEachInOrder(Call& call, const Key& key, const SortOptions& options, ElementVisitor visit) {
  if (!options.sorts) return ForEachElement(key, options.from, options.skip, options.most, visit);
  Sorter sorter(call.txn, options.from);
  ForEachElement(key, End::kFront, 0, UINT64_MAX,
                 [&](std::string_view element) { sorter.Add(SortKeyOf(call, options, element), element); });
  sorter.ForEach([&](std::string_view /*sort_key*/, std::string_view element) { visit(element); }, options.skip,
                 options.most);
}

void Sort(Call& call) {
  const auto name = call.args.Next();
  SortOptions options = ParseSortOptions(call);
  const Key source = call.Read(name);
  // What is stored, or what a script sees, must not depend on the order in which a set happens to be kept.
  if (!options.sorts && source.metadata().type == ValueType::kSet &&
      (options.destination || call.origin == Origin::kScript)) {
    options.sorts = options.alpha = true;
    options.by.reset();
  }
  const uint64_t count =
      RankRange{0, source.metadata().size}.Slice(End::kFront, options.skip, options.most).count * options.gets.size();

  if (!options.destination) {
    call.reply.Array(count);
    return ForEachInOrder(call, source, options, [&](std::string_view element) {
      for (const auto pattern : options.gets) call.reply.BulkOrNull(LookUp(call, pattern, element));
    });
  }
  List result(Key::Scratch(call.txn));
  ForEachInOrder(call, source, options, [&](std::string_view element) {
    for (const auto pattern : options.gets) result.Push(End::kBack, LookUp(call, pattern, element).value_or(""));
  });
  Key destination = call.Write(*options.destination);
  ReplaceWithResult(destination, result.key(), kListEvent, "sortstore");
  call.reply.Integer(count);
}

// The keys that BY and GET name are not known until the elements are.
void FindSortKeys(Request request, KeyVisitor visit) {
  visit(request[1], kReads);
  std::optional<std::string_view> destination;
  for (Arguments args("sort", request.subspan(2)); !args.empty(); args.Next()) {
    if (args.Accept("STORE", 1)) destination = args.Peek();
    else if (args.Accept("LIMIT", 2)) args.Next();
    else if (!args.Accept("BY", 1)) args.Accept("GET", 1);
  }
  if (destination) visit(*destination, kReplaces);
}

// clang-format off
constexpr Command kSortCommands[] = {
    {.name = "sort", .arity = AtLeast(2), .flags = kWrite | kGrows | kFindsKeys | kRewritten,
     .keys = {KeyAt(1, kReads), {.use = kReplaces, .first = 2, .keyword = "STORE"}}, .find_keys = FindSortKeys,
     .run = Sort, .syntax = "key [BY pattern] [LIMIT offset count] [GET pattern ...] [ASC | DESC] [ALPHA] [STORE destination]",
     .summary = "Sorts the elements of a list, a set or a sorted set."},
    {.name = "sort_ro", .arity = AtLeast(2), .flags = kReadOnly | kFindsKeys, .keys = {KeyAt(1, kReads)},
     .find_keys = [](Request request, KeyVisitor visit) { visit(request[1], kReads); }, .run = Sort,
     .syntax = "key [BY pattern] [LIMIT offset count] [GET pattern ...] [ASC | DESC] [ALPHA]",
     .summary = "The form of SORT that cannot store."},
};
// clang-format on

}  // namespace

CommandFamily SortCommands() {
  return {"generic", kListCategory | kSetCategory | kSortedSetCategory | kDangerousCategory, kSortCommands};
}

}  // namespace scoria
