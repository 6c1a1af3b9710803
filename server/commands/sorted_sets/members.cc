// The commands that find a sorted set's members by name, or at random.
#include <absl/container/inlined_vector.h>

#include "base/numbers.h"
#include "server/commands/common/collections.h"
#include "server/commands/sorted_sets/adding.h"
#include "server/commands/sorted_sets/replies.h"

namespace scoria {
namespace {

// [NX | XX] [GT | LT] [CH] [INCR], and a check that pairs follow.
AddOptions ParseAddOptions(Arguments& args, AddOptions options) {
  while (true) {
    if (args.Accept("NX")) options.only_new = true;
    else if (args.Accept("XX")) options.only_existing = true;
    else if (args.Accept("GT")) options.only_greater = true;
    else if (args.Accept("LT")) options.only_less = true;
    else if (args.Accept("CH")) options.count_changed = true;
    else if (args.Accept("INCR")) options.increment = true;
    else break;
  }
  if (args.empty() || args.size() % 2 != 0) throw SyntaxError();
  if (options.only_new && options.only_existing) throw Error("XX and NX options at the same time are not compatible");
  if (options.only_new + options.only_greater + options.only_less > 1) {
    throw Error("GT, LT, and/or NX options at the same time are not compatible");
  }
  if (options.increment && args.size() > 2) throw Error("INCR option supports a single increment-element pair");
  return options;
}

template <bool kIncrement>
void ZAdd(Call& call) {
  const auto name = call.args.Next();
  const AddOptions options = ParseAddOptions(call.args, {.increment = kIncrement});
  absl::InlinedVector<ScoredMember, 4> entries;
  while (!call.args.empty()) {
    const double score = call.args.NextDouble();
    entries.push_back({call.args.Next(), score});
  }
  AddMembers(call, name, options, entries);
}

void ZRem(Call& call) {
  SortedSet set(call.Write(call.args.Next()));
  int64_t removed = 0;
  for (const auto member : call.args.Rest()) removed += set.Erase(member);
  if (removed > 0) NotifyRemoval(set.key(), kSortedSetEvent, "zrem");
  call.reply.Integer(removed);
}

void ZCard(Call& call) { call.reply.Integer(SortedSet(call.Read(call.args.Next())).size()); }

void ReplyWithScore(Reply& reply, std::optional<double> score) { score ? reply.Double(*score) : reply.Null(); }

void ZScore(Call& call) {
  const SortedSet set(call.Read(call.args.Next()));
  ReplyWithScore(call.reply, set.Score(call.args.Next()));
}

void ZMScore(Call& call) {
  const SortedSet set(call.Read(call.args.Next()));
  call.reply.Array(call.args.size());
  for (const auto member : call.args.Rest()) ReplyWithScore(call.reply, set.Score(member));
}

template <End kFrom>
void ZRank(Call& call) {
  if (call.args.size() > 3) throw ArityError(call.command.name);
  const auto name = call.args.Next();
  const auto member = call.args.Next();
  const bool with_score = call.args.Accept("WITHSCORE");
  call.args.ExpectEnd();
  const SortedSet set(call.Read(name));
  const std::optional<double> score = set.Score(member);
  if (!score) return with_score ? call.reply.NullArray() : call.reply.Null();
  const uint64_t rank = set.Rank({member, *score});
  if (with_score) call.reply.Array(2);
  call.reply.Integer(kFrom == End::kFront ? rank : set.size() - 1 - rank);
  if (with_score) call.reply.Double(*score);
}

void ZRandMember(Call& call) {
  const auto name = call.args.Next();
  if (call.args.empty()) {
    const SortedSet set(call.Read(name));
    if (set.size() == 0) return call.reply.Null();
    return set.SampleWithRepeats(1, [&](const ScoredMember& entry) { call.reply.Bulk(entry.member); });
  }

  const SampleOptions options = ParseSampleOptions(call, "WITHSCORES");
  const SortedSet set(call.Read(name));
  const uint64_t count = options.ResultSize(set.size());
  const MembersReply add(call.reply, count, options.with_values);
  if (count == 0) return;
  options.repeats ? set.SampleWithRepeats(count, add) : set.SampleDistinct(count, add);
}

void ZScan(Call& call) {
  ScanCollection<SortedSet>(
      call, [](const SortedSet& set, const ScanOptions& options, ScanReply& page, const ScoredMember& entry) {
        if (!options.Matches(entry.member)) return;
        page.Add(entry.member);
        // Here alone, and only for a large set, Redis gives all 17 digits.
        page.Add(set.is_packed() ? FormatDouble(entry.score) : fmt::format("{:.17g}", entry.score));
      });
}

// clang-format off
constexpr Command kSortedSetMemberCommands[] = {
    {.name = "zadd", .arity = AtLeast(4), .flags = kWrite | kGrows | kFast, .keys = {KeyAt(1, kUpdates)},
     .run = ZAdd<false>, .syntax = "key [NX | XX] [GT | LT] [CH] [INCR] <score member ...>",
     .summary = "Adds members, or changes their scores."},
    {.name = "zcard", .arity = Exactly(2), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kRO)}, .run = ZCard,
     .syntax = "key", .summary = "Counts the members."},
    {.name = "zincrby", .arity = Exactly(4), .flags = kWrite | kGrows | kFast, .keys = {KeyAt(1, kUpdates | kAccess)},
     .run = ZAdd<true>, .syntax = "key increment member", .summary = "Adds to a member's score."},
    {.name = "zmscore", .arity = AtLeast(3), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kReads)}, .run = ZMScore,
     .syntax = "key member...", .summary = "Reads the scores of several members."},
    {.name = "zrandmember", .arity = AtLeast(2), .flags = kReadOnly, .keys = {KeyAt(1, kReads)}, .run = ZRandMember,
     .syntax = "key [count [WITHSCORES]]", .summary = "Picks members at random."},
    {.name = "zrank", .arity = AtLeast(3), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kReads)},
     .run = ZRank<End::kFront>, .syntax = "key member [WITHSCORE]",
     .summary = "Gives a member's rank, from the lowest score."},
    {.name = "zrem", .arity = AtLeast(3), .flags = kWrite | kFast, .keys = {KeyAt(1, kDeletes)}, .run = ZRem,
     .syntax = "key member...", .summary = "Removes members."},
    {.name = "zrevrank", .arity = AtLeast(3), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kReads)},
     .run = ZRank<End::kBack>, .syntax = "key member [WITHSCORE]",
     .summary = "Gives a member's rank, from the highest score."},
    {.name = "zscan", .arity = AtLeast(3), .flags = kReadOnly, .keys = {KeyAt(1, kReads)}, .run = ZScan,
     .syntax = "key cursor [MATCH pattern] [COUNT count]", .summary = "Reads a sorted set a page at a time."},
    {.name = "zscore", .arity = Exactly(3), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kReads)}, .run = ZScore,
     .syntax = "key member", .summary = "Reads a member's score."},
};
// clang-format on

}  // namespace

CommandFamily SortedSetMemberCommands() { return {"sorted-set", kSortedSetCategory, kSortedSetMemberCommands}; }

}  // namespace scoria
