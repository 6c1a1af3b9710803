#include <algorithm>

#include "server/commands/common/deadlines.h"

namespace scoria {
namespace {

DeadlineConditions ParseConditions(Arguments& args) {
  DeadlineConditions conditions;
  while (!args.empty()) {
    if (!conditions.Accept(args)) throw Error("Unsupported option {}", Excerpt(args.Next()));
  }
  if (conditions.only_first && conditions.count() > 1) {
    throw Error("NX and XX, GT or LT options at the same time are not compatible");
  }
  if (conditions.only_later && conditions.only_earlier) {
    throw Error("GT and LT options at the same time are not compatible");
  }
  return conditions;
}

template <const TimeForm& kForm>
void Expire(Call& call) {
  const auto name = call.args.Next();
  const auto time = call.args.Next();
  const DeadlineConditions conditions = ParseConditions(call.args);
  const int64_t deadline_ms = ToDeadline(call, kForm, ToInt64(time));
  Key key = call.Write(name);
  const bool applies = key.exists() && conditions.Allow(key.metadata().deadline_ms, deadline_ms);
  if (applies) ExpireAt(key, deadline_ms);
  call.reply.Integer(applies);
}

template <const TimeForm& kForm>
void TimeToLive(Call& call) {
  const Key key = call.Peek(call.args.Next());
  const int64_t deadline_ms = key.metadata().deadline_ms;
  if (deadline_ms == kNoDeadline) return call.reply.Integer(key.exists() ? -1 : -2);
  const uint64_t time_ms = std::max<int64_t>(deadline_ms - (kForm.absolute ? 0 : call.txn.now_ms()), 0);
  call.reply.Integer((time_ms + kForm.unit_ms / 2) / kForm.unit_ms);
}

void PersistKey(Call& call) {
  Key key = call.Write(call.args.Next());
  call.reply.Integer(Persist(key));
}

// clang-format off
constexpr Command kExpiryCommands[] = {
    {.name = "expire", .arity = AtLeast(3), .flags = kWrite | kFast | kRewritten, .keys = {KeyAt(1, kUpdates)},
     .run = Expire<kSeconds>, .syntax = "key seconds [NX | XX | GT | LT]",
     .summary = "Sets a key's deadline, in seconds from now."},
    {.name = "expireat", .arity = AtLeast(3), .flags = kWrite | kFast | kRewritten, .keys = {KeyAt(1, kUpdates)},
     .run = Expire<kUnixSeconds>, .syntax = "key unix-time [NX | XX | GT | LT]",
     .summary = "Sets a key's deadline, in Unix seconds."},
    {.name = "expiretime", .arity = Exactly(2), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kReads)},
     .run = TimeToLive<kUnixSeconds>, .syntax = "key", .summary = "Gives a key's deadline, in Unix seconds."},
    {.name = "persist", .arity = Exactly(2), .flags = kWrite | kFast, .keys = {KeyAt(1, kUpdates)}, .run = PersistKey,
     .syntax = "key", .summary = "Takes a key's deadline away."},
    {.name = "pexpire", .arity = AtLeast(3), .flags = kWrite | kFast | kRewritten, .keys = {KeyAt(1, kUpdates)},
     .run = Expire<kMilliseconds>, .syntax = "key milliseconds [NX | XX | GT | LT]",
     .summary = "Sets a key's deadline, in milliseconds from now."},
    {.name = "pexpireat", .arity = AtLeast(3), .flags = kWrite | kFast | kRewritten, .keys = {KeyAt(1, kUpdates)},
     .run = Expire<kUnixMilliseconds>, .syntax = "key unix-time-ms [NX | XX | GT | LT]",
     .summary = "Sets a key's deadline, in Unix milliseconds."},
    {.name = "pexpiretime", .arity = Exactly(2), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kReads)},
     .run = TimeToLive<kUnixMilliseconds>, .syntax = "key", .summary = "Gives a key's deadline, in Unix milliseconds."},
    {.name = "pttl", .arity = Exactly(2), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kReads)},
     .run = TimeToLive<kMilliseconds>, .syntax = "key", .summary = "Gives the milliseconds that a key has left."},
    {.name = "ttl", .arity = Exactly(2), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kReads)},
     .run = TimeToLive<kSeconds>, .syntax = "key", .summary = "Gives the seconds that a key has left."},
};
// clang-format on

}  // namespace

CommandFamily ExpiryCommands() { return {"generic", kKeyspaceCategory, kExpiryCommands}; }

}  // namespace scoria
