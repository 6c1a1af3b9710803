// WAIT and WAITAOF. The write-ahead log stands for the append-only file, and there are no replicas to hear from.
#include "server/clients/blocked_clients.h"
#include "server/clients/client.h"
#include "server/commands/common/blocking.h"
#include "server/dispatch/execution.h"
#include "storage/store.h"

namespace scoria {
namespace {

// Replies now if no replica is awaited, and otherwise at the deadline.
void AwaitReplicas(Call& call, int64_t replicas, int64_t deadline_ms, std::function<void(Reply&)> answer) {
  if (replicas <= 0 || !call.Block({.deadline_ms = deadline_ms})) return answer(call.reply);
  call.execution.aftermath.waiter->on_timeout = std::move(answer);
}

void WaitForReplicas(Call& call) {
  const int64_t replicas = call.args.NextInt64();
  const int64_t deadline_ms = DeadlineAfterMilliseconds(call, call.args.Next());
  AwaitReplicas(call, replicas, deadline_ms, [](Reply& reply) { reply.Integer(0); });
}

void WaitForSync(Call& call) {
  const int64_t local = call.args.NextInt64();
  if (local < 0 || local > 1) throw Error("value is out of range, value must between 0 and 1");
  const int64_t replicas = call.args.NextInt64();
  if (replicas < 0) throw Error("value is out of range, must be positive");
  const int64_t deadline_ms = DeadlineAfterMilliseconds(call, call.args.Next());

  Committer& committer = call.txn.store().committer();
  const GroupId group = call.client.last_group;
  if (local == 1 && committer.synced() < group && !call.is_nested()) {
    call.txn.RequireWorker();
    committer.SyncWithin(deadline_ms == kNoDeadline ? INT64_MAX : deadline_ms - call.txn.now_ms());
  }
  const int64_t now_ms = call.txn.store().clock().NowMs();
  const bool is_over = deadline_ms != kNoDeadline && now_ms >= deadline_ms;
  AwaitReplicas(call, is_over ? 0 : replicas, deadline_ms, [&committer, group](Reply& reply) {
    reply.Array(2);
    reply.Integer(committer.synced() >= group ? 1 : 0);
    reply.Integer(0);
  });
}

// clang-format off
constexpr Command kCommands[] = {
    {.name = "wait", .arity = Exactly(3), .flags = kBlocking, .run = WaitForReplicas, .syntax = "numreplicas timeout",
     .summary = "Waits for replicas. There are none, so it gives 0."},
    {.name = "waitaof", .arity = Exactly(4), .flags = kBlocking, .run = WaitForSync,
     .syntax = "numlocal numreplicas timeout", .summary = "Syncs the log, and waits until this client's writes are in it."},
};
// clang-format on

}  // namespace

CommandFamily WaitCommands() { return {"generic", kConnectionCategory, kCommands}; }

}  // namespace scoria
