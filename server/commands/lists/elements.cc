// The commands that find a list's elements by index or by value.
#include "server/commands/common/collections.h"
#include "storage/types/list.h"

namespace scoria {
namespace {

// Empty if the list has no such index.
RankRange RankOfIndex(const List& list, int64_t index) { return RanksOfIndexes(index, index, list.size()); }

// A count whose sign says from which end to count.
struct SignedCount {
  End from = End::kFront;
  uint64_t count = 0;
};

SignedCount ToSignedCount(std::string_view text) {
  const int64_t value = ToInt64In(text, -INT64_MAX, INT64_MAX);
  return {value < 0 ? End::kBack : End::kFront, static_cast<uint64_t>(std::abs(value))};
}

uint64_t ZeroMeansAll(uint64_t count) { return count == 0 ? UINT64_MAX : count; }

void ReplyWithElements(Reply& reply, const List& list, RankRange range) {
  list.ForEach(range, End::kFront, [&](std::string_view element) { reply.Bulk(element); });
}

void LLen(Call& call) { call.reply.Integer(List(call.Read(call.args.Next())).size()); }

void LIndex(Call& call) {
  const List list(call.Read(call.args.Next()));
  if (list.size() == 0) return call.reply.Null();
  const RankRange place = RankOfIndex(list, call.args.NextInt64());
  place.count == 0 ? call.reply.Null() : ReplyWithElements(call.reply, list, place);
}

void LRange(Call& call) {
  const auto name = call.args.Next();
  const int64_t start = call.args.NextInt64();
  const int64_t stop = call.args.NextInt64();
  const List list(call.Read(name));
  const RankRange range = RanksOfIndexes(start, stop, list.size());
  call.reply.Array(range.count);
  ReplyWithElements(call.reply, list, range);
}

void LSet(Call& call) {
  List list(call.Write(call.args.Next()));
  if (list.size() == 0) throw NoSuchKeyError();
  const RankRange place = RankOfIndex(list, call.args.NextInt64());
  if (place.count == 0) throw Error("index out of range");
  list.Set(place.first, call.args.Next());
  list.key().Notify(kListEvent, "lset");
  call.reply.Ok();
}

void LTrim(Call& call) {
  const auto name = call.args.Next();
  const int64_t start = call.args.NextInt64();
  const int64_t stop = call.args.NextInt64();
  List list(call.Write(name));
  if (list.size() > 0) {
    list.KeepOnly(RanksOfIndexes(start, stop, list.size()));
    NotifyRemoval(list.key(), kListEvent, "ltrim");
  }
  call.reply.Ok();
}

void LInsert(Call& call) {
  const auto name = call.args.Next();
  const bool after = call.args.Accept("AFTER");
  if (!after && !call.args.Accept("BEFORE")) throw SyntaxError();
  List list(call.Write(name));
  if (list.size() == 0) return call.reply.Integer(0);
  std::optional<uint64_t> pivot;
  list.Search(call.args.Next(), list.all(), End::kFront, [&](uint64_t rank) {
    pivot = rank;
    return false;
  });
  if (!pivot) return call.reply.Integer(-1);
  list.Insert(*pivot + after, call.args.Next());
  list.key().Notify(kListEvent, "linsert");
  call.reply.Integer(list.size());
}

void LRem(Call& call) {
  const auto name = call.args.Next();
  const auto [from, count] = ToSignedCount(call.args.Next());
  List list(call.Write(name));
  const uint64_t removed = list.Remove(call.args.Next(), from, ZeroMeansAll(count));
  if (removed > 0) NotifyRemoval(list.key(), kListEvent, "lrem");
  call.reply.Integer(removed);
}

struct PositionOptions {
  SignedCount rank = {.count = 1};
  std::optional<uint64_t> count;
  uint64_t max_length = UINT64_MAX;
};

// [RANK rank] [COUNT count] [MAXLEN length]
PositionOptions ParsePositionOptions(Arguments& args) {
  PositionOptions options;
  while (!args.empty()) {
    if (args.Accept("RANK", 1)) {
      options.rank = ToSignedCount(args.Next());
      if (options.rank.count > 0) continue;
      throw Error(
          "RANK can't be zero: use 1 to start from the first match, 2 from the second ... or use negative to start "
          "from the end of the list");
    }
    if (args.Accept("COUNT", 1)) options.count = ZeroMeansAll(ToNonNegative(args.Next(), "COUNT can't be negative"));
    else if (args.Accept("MAXLEN", 1))
      options.max_length = ZeroMeansAll(ToNonNegative(args.Next(), "MAXLEN can't be negative"));
    else throw SyntaxError();
  }
  return options;
}

void LPos(Call& call) {
  const auto name = call.args.Next();
  const auto element = call.args.Next();
  const PositionOptions options = ParsePositionOptions(call.args);
  const List list(call.Read(name));
  Reply& reply = call.reply;
  const size_t start = reply.position();
  uint64_t seen = 0;
  uint64_t given = 0;
  list.Search(element, list.all().Take(options.rank.from, options.max_length), options.rank.from, [&](uint64_t rank) {
    if (++seen < options.rank.count) return true;
    reply.Integer(rank);
    return ++given < options.count.value_or(1);
  });
  if (options.count) reply.Prepend(start, [&] { reply.Array(given); });
  else if (given == 0) reply.Null();
}

// clang-format off
constexpr Command kListElementCommands[] = {
    {.name = "lindex", .arity = Exactly(3), .flags = kReadOnly, .keys = {KeyAt(1, kReads)}, .run = LIndex,
     .syntax = "key index", .summary = "Reads the element at an index."},
    {.name = "linsert", .arity = Exactly(5), .flags = kWrite | kGrows, .keys = {KeyAt(1, kInserts)}, .run = LInsert,
     .syntax = "key <BEFORE | AFTER> pivot element", .summary = "Adds an element beside another."},
    {.name = "llen", .arity = Exactly(2), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kRO)}, .run = LLen,
     .syntax = "key", .summary = "Counts the elements."},
    {.name = "lpos", .arity = AtLeast(3), .flags = kReadOnly, .keys = {KeyAt(1, kReads)}, .run = LPos,
     .syntax = "key element [RANK rank] [COUNT count] [MAXLEN length]", .summary = "Finds the indexes of an element."},
    {.name = "lrange", .arity = Exactly(4), .flags = kReadOnly, .keys = {KeyAt(1, kReads)}, .run = LRange,
     .syntax = "key start stop", .summary = "Reads a range of elements."},
    {.name = "lrem", .arity = Exactly(4), .flags = kWrite, .keys = {KeyAt(1, kDeletes)}, .run = LRem,
     .syntax = "key count element", .summary = "Removes the elements that equal a value."},
    {.name = "lset", .arity = Exactly(4), .flags = kWrite | kGrows, .keys = {KeyAt(1, kUpdates)}, .run = LSet,
     .syntax = "key index element", .summary = "Replaces the element at an index."},
    {.name = "ltrim", .arity = Exactly(4), .flags = kWrite, .keys = {KeyAt(1, kDeletes)}, .run = LTrim,
     .syntax = "key start stop", .summary = "Keeps only a range of elements."},
};
// clang-format on

}  // namespace

CommandFamily ListElementCommands() { return {"list", kListCategory, kListElementCommands}; }

}  // namespace scoria
