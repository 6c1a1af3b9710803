// The commands that pop a sorted set's lowest or highest members.
#include "server/commands/common/collections.h"
#include "server/commands/common/pops.h"
#include "server/commands/sorted_sets/replies.h"

namespace scoria {
namespace {

constexpr End kMin = End::kFront;
constexpr End kMax = End::kBack;

void PopInto(SortedSet::Visitor visit, SortedSet& set, End end, uint64_t most) {
  const RankRange range = set.all().Take(end, most);
  if (range.count == 0) return;
  set.ForEach(range, end, visit);
  set.Erase(range);
  set.key().Describe(end == kMin ? "ZPOPMIN" : "ZPOPMAX", range.count);
  NotifyRemoval(set.key(), kSortedSetEvent, end == kMin ? "zpopmin" : "zpopmax");
}

void ReplyWithEntry(Reply& reply, const ScoredMember& entry) {
  reply.Bulk(entry.member);
  reply.Double(entry.score);
}

template <End kEnd>
void ZPop(Call& call) {
  if (call.args.size() > 2) throw SyntaxError();
  const auto name = call.args.Next();
  const bool has_count = !call.args.empty();
  const uint64_t most = has_count ? ToNonNegative(call.args.Next()) : 1;
  SortedSet set(call.Write(name));
  const uint64_t count = std::min(most, set.size());
  if (has_count) return PopInto(MembersReply(call.reply, count, true), set, kEnd, count);
  call.reply.Array(2 * count);
  PopInto([&](const ScoredMember& entry) { ReplyWithEntry(call.reply, entry); }, set, kEnd, count);
}

template <End kEnd>
void BlockingPop(Call& call) {
  std::optional<Key> key = KeyToPop(call, ParseBlockingPop(call, kEnd), ValueType::kSortedSet);
  if (!key) return;
  SortedSet set(std::move(*key));
  call.reply.Array(3);
  call.reply.Bulk(set.key().name());
  PopInto([&](const ScoredMember& entry) { ReplyWithEntry(call.reply, entry); }, set, kEnd, 1);
}

void MultiPop(Call& call) {
  const PopRequest request = ParseMultiPop(call, {"MIN", "MAX"});
  std::optional<Key> key = KeyToPop(call, request, ValueType::kSortedSet);
  if (!key) return;
  SortedSet set(std::move(*key));
  Reply& reply = call.reply;
  reply.Array(2);
  reply.Bulk(set.key().name());
  reply.Array(std::min(request.count, set.size()));
  const auto add = [&](const ScoredMember& entry) {
    reply.Array(2);
    ReplyWithEntry(reply, entry);
  };
  PopInto(add, set, request.end, request.count);
}

// clang-format off
constexpr Command kSortedSetQueueCommands[] = {
    {.name = "bzmpop", .arity = AtLeast(5), .flags = kWrite | kBlocking | kRewritten, .keys = {CountedKeys(2, kPops)},
     .run = MultiPop, .syntax = "timeout numkeys key... <MIN | MAX> [COUNT count]",
     .summary = "Pops from the first sorted set that has members, waiting for one if need be."},
    {.name = "bzpopmax", .arity = AtLeast(3), .flags = kWrite | kBlocking | kFast | kRewritten, .keys = {KeysFrom(1, kPops, -2)},
     .run = BlockingPop<kMax>, .syntax = "key... timeout",
     .summary = "Pops the member with the highest score, waiting for one if need be."},
    {.name = "bzpopmin", .arity = AtLeast(3), .flags = kWrite | kBlocking | kFast | kRewritten, .keys = {KeysFrom(1, kPops, -2)},
     .run = BlockingPop<kMin>, .syntax = "key... timeout",
     .summary = "Pops the member with the lowest score, waiting for one if need be."},
    {.name = "zmpop", .arity = AtLeast(4), .flags = kWrite, .keys = {CountedKeys(1, kPops)}, .run = MultiPop,
     .syntax = "numkeys key... <MIN | MAX> [COUNT count]",
     .summary = "Pops from the first sorted set that has members."},
    {.name = "zpopmax", .arity = AtLeast(2), .flags = kWrite | kFast, .keys = {KeyAt(1, kPops)}, .run = ZPop<kMax>,
     .syntax = "key [count]", .summary = "Removes and returns the members with the highest scores."},
    {.name = "zpopmin", .arity = AtLeast(2), .flags = kWrite | kFast, .keys = {KeyAt(1, kPops)}, .run = ZPop<kMin>,
     .syntax = "key [count]", .summary = "Removes and returns the members with the lowest scores."},
};
// clang-format on

}  // namespace

CommandFamily SortedSetQueueCommands() { return {"sorted-set", kSortedSetCategory, kSortedSetQueueCommands}; }

}  // namespace scoria
