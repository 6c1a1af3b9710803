#include <vector>

#include "server/commands/common/collections.h"
#include "storage/types/set.h"

namespace scoria {
namespace {

auto BulksTo(Reply& reply) {
  return [&reply](std::string_view member) { reply.Bulk(member); };
}

void SAdd(Call& call) {
  Set set(call.Write(call.args.Next()));
  const uint64_t added = set.AddAll(call.args.Rest());
  if (added > 0) set.key().Notify(kSetEvent, "sadd");
  call.reply.Integer(added);
}

void SRem(Call& call) {
  Set set(call.Write(call.args.Next()));
  int64_t removed = 0;
  for (const auto member : call.args.Rest()) removed += set.Erase(member);
  if (removed > 0) NotifyRemoval(set.key(), kSetEvent, "srem");
  call.reply.Integer(removed);
}

void SMove(Call& call) {
  Key from = call.Write(call.args.Next());
  Key to = call.Write(call.args.Next());
  const auto member = call.args.Next();
  if (!from.exists()) return call.reply.Integer(0);
  Set source(std::move(from));
  Set destination(std::move(to));
  if (source.key().name() == destination.key().name()) return call.reply.Integer(source.Contains(member));
  if (!source.Erase(member)) return call.reply.Integer(0);
  NotifyRemoval(source.key(), kSetEvent, "srem");
  if (destination.Add(member)) destination.key().Notify(kSetEvent, "sadd");
  call.reply.Integer(1);
}

void SCard(Call& call) { call.reply.Integer(Set(call.Read(call.args.Next())).size()); }

void SIsMember(Call& call) {
  const Set set(call.Read(call.args.Next()));
  call.reply.Integer(set.Contains(call.args.Next()));
}

void SMIsMember(Call& call) {
  const Set set(call.Read(call.args.Next()));
  call.reply.Array(call.args.size());
  for (const auto member : call.args.Rest()) call.reply.Integer(set.Contains(member));
}

void SMembers(Call& call) {
  const Set set(call.Read(call.args.Next()));
  call.reply.Set(set.size());
  set.ForEach(BulksTo(call.reply));
}

// Replies with `count` members, which is at least one and no more than there are, and removes them.
void PopMembers(Set& set, uint64_t count, Reply& reply) {
  if (count == set.size()) {
    set.ForEach(BulksTo(reply));
    set.key().Delete();
    set.key().Describe("DEL");
  } else {
    std::vector<std::string> picked;
    set.SampleDistinct(count, [&](std::string_view member) { reply.Bulk(picked.emplace_back(member)); });
    for (const std::string& member : picked) set.Erase(member);
    set.key().Describe("SREM", picked);
  }
  NotifyRemoval(set.key(), kSetEvent, "spop");
}

void SPop(Call& call) {
  const auto name = call.args.Next();
  if (call.args.size() > 1) throw SyntaxError();
  const bool has_count = !call.args.empty();
  const uint64_t wanted = has_count ? ToNonNegative(call.args.Next()) : 1;
  Set set(call.Write(name));
  const uint64_t count = std::min(wanted, set.size());
  if (has_count) call.reply.Set(count);
  else if (count == 0) call.reply.Null();
  if (count > 0) PopMembers(set, count, call.reply);
}

void SRandMember(Call& call) {
  const auto name = call.args.Next();
  if (call.args.size() > 1) throw SyntaxError();
  if (call.args.empty()) {
    const Set set(call.Read(name));
    return set.size() == 0 ? call.reply.Null() : set.SampleWithRepeats(1, BulksTo(call.reply));
  }

  const SampleOptions options = ParseSampleOptions(call, {});
  const Set set(call.Read(name));
  const uint64_t count = options.ResultSize(set.size());
  call.reply.Array(count);
  if (count == 0) return;
  options.repeats ? set.SampleWithRepeats(count, BulksTo(call.reply)) : set.SampleDistinct(count, BulksTo(call.reply));
}

void SScan(Call& call) {
  ScanCollection<Set>(call, [](const Set&, const ScanOptions& options, ScanReply& page, std::string_view member) {
    if (options.Matches(member)) page.Add(member);
  });
}

// clang-format off
constexpr Command kSetCommands[] = {
    {.name = "sadd", .arity = AtLeast(3), .flags = kWrite | kGrows | kFast, .keys = {KeyAt(1, kInserts)}, .run = SAdd,
     .syntax = "key member...", .summary = "Adds members."},
    {.name = "scard", .arity = Exactly(2), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kRO)}, .run = SCard,
     .syntax = "key", .summary = "Counts the members."},
    {.name = "sismember", .arity = Exactly(3), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kRO)}, .run = SIsMember,
     .syntax = "key member", .summary = "Says whether a member is in a set."},
    {.name = "smembers", .arity = Exactly(2), .flags = kReadOnly | kSortedInReplay,
     .keys = {KeyAt(1, kReads)}, .run = SMembers,
     .syntax = "key", .summary = "Lists the members."},
    {.name = "smismember", .arity = AtLeast(3), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kReads)},
     .run = SMIsMember, .syntax = "key member...", .summary = "Says which of several members are in a set."},
    {.name = "smove", .arity = Exactly(4), .flags = kWrite | kFast,
     .keys = {KeyAt(1, kDeletes | kAccess), KeyAt(2, kInserts)}, .run = SMove, .syntax = "source destination member",
     .summary = "Moves a member to another set."},
    {.name = "spop", .arity = AtLeast(2), .flags = kWrite | kFast | kRewritten, .keys = {KeyAt(1, kDeletes | kAccess)}, .run = SPop,
     .syntax = "key [count]", .summary = "Takes members at random."},
    {.name = "srandmember", .arity = AtLeast(2), .flags = kReadOnly, .keys = {KeyAt(1, kReads)}, .run = SRandMember,
     .syntax = "key [count]", .summary = "Picks members at random."},
    {.name = "srem", .arity = AtLeast(3), .flags = kWrite | kFast, .keys = {KeyAt(1, kDeletes)}, .run = SRem,
     .syntax = "key member...", .summary = "Removes members."},
    {.name = "sscan", .arity = AtLeast(3), .flags = kReadOnly, .keys = {KeyAt(1, kReads)}, .run = SScan,
     .syntax = "key cursor [MATCH pattern] [COUNT count]", .summary = "Reads a set a page at a time."},
};
// clang-format on

}  // namespace

CommandFamily SetCommands() { return {"set", kSetCategory, kSetCommands}; }

}  // namespace scoria
