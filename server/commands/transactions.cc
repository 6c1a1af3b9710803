#include "server/clients/clients.h"
#include "server/exec/attempt.h"

namespace scoria {
namespace {

void Multi(Call& call) {
  if (call.client.multi.open) throw Error("MULTI calls can not be nested");
  call.client.multi.open = true;
  call.client.queued_commands = 0;
  call.reply.Ok();
}

void Discard(Call& call) {
  if (!call.client.multi.open) throw Error("DISCARD without MULTI");
  call.clients().CloseMulti(call.client);
  call.reply.Ok();
}

// Opening a key shows an expiry that the sweeper has not come to. It also makes the reply wait for the log, if
// the write that broke a watch is not there yet.
bool WatchesHold(Call& call) {
  bool holds = !call.client.watch_broken;
  for (const auto& [key, existed] : call.client.multi.watched) {
    holds &= Key(call.txn, key.db, key.name, Transaction::Use::kIgnored).exists() == existed;
  }
  return holds;
}

// The user's permissions may have changed since the command was queued. EXEC has asked for all the rest.
void RunQueued(Call& call, const MultiState::Queued& queued) {
  try {
    call.attempt.Admit({*queued.command, queued.request.view(), Origin::kMulti, /*demands=*/0});
  } catch (const CommandError& error) {
    return call.attempt.ReplyWithError(call.reply, error.what());
  }
  call.attempt.Run(*queued.command, queued.request.view(), Origin::kMulti, call.session, call.reply);
}

// The executor closes the MULTI, whatever happens here.
void Exec(Call& call) {
  const MultiState& multi = call.client.multi;
  if (!multi.open) throw Error("EXEC without MULTI");
  if (multi.spoiled) throw CommandError("EXECABORT Transaction discarded because of previous errors.");
  if (multi.flags & kUnrepeatable) call.txn.RequireGate();  // Under which nothing restarts.
  if (multi.flags & kOnWorker) call.txn.RequireWorker();
  if (!WatchesHold(call)) return call.reply.NullArray();
  call.reply.Array(multi.queue.size());
  for (const MultiState::Queued& queued : multi.queue) RunQueued(call, queued);
}

void Watch(Call& call) {
  if (call.client.multi.open) throw Error("WATCH inside MULTI is not allowed");
  const Request names = call.args.Rest();
  call.client.CheckRoomToKeep(BytesToKeep(names), call.config);
  for (const auto name : names) {
    const bool exists = Key(call.txn, call.session.db, name, Transaction::Use::kIgnored).exists();
    call.AfterReply([&watches = call.clients().watches, &client = call.client,
                     key = DbKey{call.session.db, std::string(name)}, exists] { watches.Add(client, key, exists); });
  }
  call.reply.Ok();
}

void Unwatch(Call& call) {
  call.AfterReply([&watches = call.clients().watches, &client = call.client] { watches.Forget(client); });
  call.reply.Ok();
}

constexpr uint32_t kTransactionFlags = kNoScript | kAnyTime | kFast | kAllowBusy;

// clang-format off
constexpr Command kTransactionCommands[] = {
    {.name = "discard", .arity = Exactly(1), .flags = kTransactionFlags | kNotQueued | kUnrepeatable, .run = Discard,
     .summary = "Drops the queued commands."},
    {.name = "exec", .arity = Exactly(1), .flags = kNoScript | kAnyTime | kSkipSlowlog | kNotQueued | kRunsQueue, .run = Exec,
     .summary = "Runs the queued commands, in isolation and as one durable write."},
    {.name = "multi", .arity = Exactly(1), .flags = kTransactionFlags | kNotQueued | kUnrepeatable,
     .replay = Replay::kOpensQueue, .run = Multi,
     .summary = "Starts to queue commands."},
    {.name = "unwatch", .arity = Exactly(1), .flags = kTransactionFlags, .run = Unwatch, .summary = "Ends every watch."},
    {.name = "watch", .arity = AtLeast(2), .flags = kTransactionFlags | kNotQueued, .keys = {KeysFrom(1, kRO)}, .run = Watch,
     .syntax = "key...", .summary = "Makes the next EXEC do nothing if one of the keys changes first."},
};
// clang-format on

}  // namespace

CommandFamily TransactionCommands() { return {"transactions", kTransactionCategory, kTransactionCommands}; }

}  // namespace scoria
