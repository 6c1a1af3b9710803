// The commands that combine sorted sets.
#include "server/commands/common/collections.h"
#include "server/commands/sorted_sets/replies.h"
#include "storage/types/sorted_set_algebra.h"

namespace scoria {
namespace {

enum class Operation { kUnion, kIntersection, kDifference };

// numkeys key...
std::vector<ScoredInput> OpenInputs(Call& call) {
  const int64_t count = call.args.NextInt64();
  if (count < 1) throw Error("at least 1 input key is needed for '{}' command", call.command.name);
  std::vector<ScoredInput> inputs;
  for (const auto name : call.args.Take(count)) inputs.emplace_back(call.Read(name));
  return inputs;
}

Aggregate ParseAggregate(Arguments& args) {
  if (args.Accept("SUM")) return Aggregate::kSum;
  if (args.Accept("MIN")) return Aggregate::kMin;
  if (args.Accept("MAX")) return Aggregate::kMax;
  if (args.Accept("COUNT")) return Aggregate::kCount;
  throw SyntaxError();
}

// numkeys key... [WEIGHTS weight...] [AGGREGATE SUM | MIN | MAX | COUNT] [WITHSCORES]
// Returns whether it was asked for the scores.
bool Combine(Call& call, Operation operation, SortedSetBuilder& result) {
  Arguments& args = call.args;
  std::vector<ScoredInput> inputs = OpenInputs(call);
  bool with_scores = false;
  Aggregate aggregate = Aggregate::kSum;
  const bool merges_scores = operation != Operation::kDifference;
  while (!args.empty()) {
    if (merges_scores && args.Accept("WEIGHTS", inputs.size())) {
      for (ScoredInput& input : inputs) input.weight = args.NextDouble("weight value is not a float");
    } else if (merges_scores && args.Accept("AGGREGATE")) {
      aggregate = ParseAggregate(args);
    } else if (call.command.has(kReadOnly) && args.Accept("WITHSCORES")) {
      with_scores = true;
    } else {
      throw SyntaxError();
    }
  }
  call.txn.set_rewriting(aggregate == Aggregate::kCount);  // Which only Redis 8.8 has.
  switch (operation) {
    case Operation::kUnion: Unite(call.txn, std::move(inputs), aggregate, result); break;
    case Operation::kIntersection: Intersect(std::move(inputs), aggregate, result); break;
    case Operation::kDifference: Subtract(inputs, result); break;
  }
  return with_scores;
}

template <Operation kOperation>
void ZCombine(Call& call) {
  SortedSetBuilder members(call.txn);
  const bool with_scores = Combine(call, kOperation, members);
  members.ForEach(MembersReply(call.reply, members.size(), with_scores));
}

template <Operation kOperation>
void ZCombineAndStore(Call& call) {
  const auto name = call.args.Next();
  SortedSetBuilder members(call.txn);
  Combine(call, kOperation, members);
  Key result = members.Build();
  call.reply.Integer(members.size());
  Key destination = call.Write(name);
  ReplaceWithResult(destination, result, kSortedSetEvent, call.command.name);
}

void ZInterCard(Call& call) {
  std::vector<ScoredInput> inputs = OpenInputs(call);
  uint64_t limit = 0;
  while (call.args.Accept("LIMIT", 1)) limit = ToNonNegative(call.args.Next(), "LIMIT can't be negative");
  call.args.ExpectEnd();
  call.reply.Integer(CountCommon(std::move(inputs), limit == 0 ? UINT64_MAX : limit));
}

constexpr std::array<KeySpec, 2> kStoreKeys = {KeyAt(1, kReplaces), CountedKeys(2, kReads)};
constexpr std::string_view kMergeSyntax =
    "numkeys key... [WEIGHTS weight...] [AGGREGATE <SUM | MIN | MAX | COUNT>] [WITHSCORES]";
constexpr std::string_view kMergeAndStoreSyntax =
    "destination numkeys key... [WEIGHTS weight...] [AGGREGATE <SUM | MIN | MAX | COUNT>]";

// clang-format off
constexpr Command kSortedSetAlgebraCommands[] = {
    {.name = "zdiff", .arity = AtLeast(3), .flags = kReadOnly, .keys = {CountedKeys(1, kReads)},
     .run = ZCombine<Operation::kDifference>, .syntax = "numkeys key... [WITHSCORES]",
     .summary = "Gives the members that only the first set has."},
    {.name = "zdiffstore", .arity = AtLeast(4), .flags = kWrite | kGrows, .keys = kStoreKeys,
     .run = ZCombineAndStore<Operation::kDifference>, .syntax = "destination numkeys key...",
     .summary = "Stores the members that only the first set has."},
    {.name = "zinter", .arity = AtLeast(3), .flags = kReadOnly, .keys = {CountedKeys(1, kReads)},
     .run = ZCombine<Operation::kIntersection>, .syntax = kMergeSyntax,
     .summary = "Gives the members that every set has."},
    {.name = "zintercard", .arity = AtLeast(3), .flags = kReadOnly, .keys = {CountedKeys(1, kReads)}, .run = ZInterCard,
     .syntax = "numkeys key... [LIMIT limit]", .summary = "Counts the members that every set has."},
    {.name = "zinterstore", .arity = AtLeast(4), .flags = kWrite | kGrows, .keys = kStoreKeys,
     .run = ZCombineAndStore<Operation::kIntersection>, .syntax = kMergeAndStoreSyntax,
     .summary = "Stores the members that every set has."},
    {.name = "zunion", .arity = AtLeast(3), .flags = kReadOnly, .keys = {CountedKeys(1, kReads)},
     .run = ZCombine<Operation::kUnion>, .syntax = kMergeSyntax, .summary = "Gives the members that any set has."},
    {.name = "zunionstore", .arity = AtLeast(4), .flags = kWrite | kGrows, .keys = kStoreKeys,
     .run = ZCombineAndStore<Operation::kUnion>, .syntax = kMergeAndStoreSyntax,
     .summary = "Stores the members that any set has."},
};
// clang-format on

}  // namespace

CommandFamily SortedSetAlgebraCommands() { return {"sorted-set", kSortedSetCategory, kSortedSetAlgebraCommands}; }

}  // namespace scoria
