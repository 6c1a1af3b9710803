#include "storage/types/set_algebra.h"

#include <vector>

#include "encoding/hyperloglog.h"
#include "server/commands/common/collections.h"

namespace scoria {
namespace {

std::vector<Set> ReadSets(Call& call, Request names) {
  std::vector<Set> sets;
  for (const auto name : names) sets.emplace_back(call.Read(name));
  return sets;
}

template <SetOperation kOperation>
void ReplyWithResult(Call& call) {
  Reply& reply = call.reply;
  const size_t start = reply.position();
  size_t count = 0;
  kOperation(ReadSets(call, call.args.Rest()), [&](std::string_view member) {
    reply.Bulk(member);
    ++count;
    return true;
  });
  reply.Prepend(start, [&] { reply.Set(count); });
}

template <SetOperation kOperation>
void StoreResult(Call& call) {
  const auto name = call.args.Next();
  Set result(Key::Scratch(call.txn));
  result.Fill([&](Set::Visitor add) {
    kOperation(ReadSets(call, call.args.Rest()), [&](std::string_view member) {
      add(member);
      return true;
    });
  });
  call.reply.Integer(result.size());
  Key destination = call.Write(name);
  ReplaceWithResult(destination, result.key(), kSetEvent, call.command.name);
}

// numkeys key... [APPROX] [LIMIT limit]
struct CountOptions {
  Request names;
  bool approximate = false;
  uint64_t limit = UINT64_MAX;
};

CountOptions ParseCountOptions(Arguments& args, bool may_approximate) {
  const uint64_t key_count = ToInt64In(args.Next(), 1, INT64_MAX, "numkeys should be greater than 0");
  if (key_count > args.size()) throw Error("Number of keys can't be greater than number of args");
  CountOptions options{.names = args.Take(key_count)};
  while (!args.empty()) {
    if (args.Accept("LIMIT", 1)) {
      const uint64_t limit = ToNonNegative(args.Next(), "LIMIT can't be negative");
      options.limit = limit == 0 ? UINT64_MAX : limit;
    } else if (may_approximate && args.Accept("APPROX")) {
      options.approximate = true;
    } else {
      throw SyntaxError();
    }
  }
  return options;
}

uint64_t EstimateUnion(std::span<const Set> sets) {
  std::string sketch = hll::EmptyDense();
  for (const Set& set : sets) set.ForEach([&](std::string_view member) { hll::Raise(sketch, hll::Observe(member)); });
  return hll::Estimate(sketch);
}

template <SetOperation kOperation>
void CountResult(Call& call) {
  const CountOptions options = ParseCountOptions(call.args, kOperation == Union);
  const std::vector<Set> sets = ReadSets(call, options.names);
  uint64_t count = 0;
  if (options.approximate) count = std::min(EstimateUnion(sets), options.limit);
  else kOperation(sets, [&](std::string_view) { return ++count < options.limit; });
  call.reply.Integer(count);
}

constexpr std::array kDestinationAndSources = {KeyAt(1, kReplaces), KeysFrom(2, kReads)};

// clang-format off
constexpr Command kSetAlgebraCommands[] = {
    {.name = "sdiff", .arity = AtLeast(2), .flags = kReadOnly | kSortedInReplay,
     .keys = {KeysFrom(1, kReads)},
     .run = ReplyWithResult<Difference>, .syntax = "key...",
     .summary = "Lists the members of the first set that are in none of the others."},
    {.name = "sdiffcard", .arity = AtLeast(3), .flags = kReadOnly, .keys = {CountedKeys(1, kReads)},
     .run = CountResult<Difference>, .syntax = "numkeys key... [LIMIT limit]", .summary = "Counts a difference."},
    {.name = "sdiffstore", .arity = AtLeast(3), .flags = kWrite | kGrows, .keys = kDestinationAndSources,
     .run = StoreResult<Difference>, .syntax = "destination key...", .summary = "Stores a difference."},
    {.name = "sinter", .arity = AtLeast(2), .flags = kReadOnly | kSortedInReplay,
     .keys = {KeysFrom(1, kReads)},
     .run = ReplyWithResult<Intersection>, .syntax = "key...", .summary = "Lists the members that are in every set."},
    {.name = "sintercard", .arity = AtLeast(3), .flags = kReadOnly, .keys = {CountedKeys(1, kReads)},
     .run = CountResult<Intersection>, .syntax = "numkeys key... [LIMIT limit]", .summary = "Counts an intersection."},
    {.name = "sinterstore", .arity = AtLeast(3), .flags = kWrite | kGrows, .keys = kDestinationAndSources,
     .run = StoreResult<Intersection>, .syntax = "destination key...", .summary = "Stores an intersection."},
    {.name = "sunion", .arity = AtLeast(2), .flags = kReadOnly | kSortedInReplay,
     .keys = {KeysFrom(1, kReads)},
     .run = ReplyWithResult<Union>, .syntax = "key...", .summary = "Lists the members that are in any set."},
    {.name = "sunioncard", .arity = AtLeast(3), .flags = kReadOnly, .keys = {CountedKeys(1, kReads)},
     .run = CountResult<Union>, .syntax = "numkeys key... [APPROX] [LIMIT limit]",
     .summary = "Counts a union, or estimates it as a HyperLogLog would."},
    {.name = "sunionstore", .arity = AtLeast(3), .flags = kWrite | kGrows, .keys = kDestinationAndSources,
     .run = StoreResult<Union>, .syntax = "destination key...", .summary = "Stores a union."},
};
// clang-format on

}  // namespace

CommandFamily SetAlgebraCommands() { return {"set", kSetCategory, kSetAlgebraCommands}; }

}  // namespace scoria
