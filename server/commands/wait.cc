// WAIT and WAITAOF. The write-ahead log stands for the append-only file.
#include "server/clients/blocked_clients.h"
#include "server/commands/common/blocking.h"
#include "server/commands/subsystems.h"
#include "server/exec/attempt.h"
#include "server/replication/replicas.h"
#include "server/topology/routes.h"
#include "storage/engine/store.h"
#include "storage/log/journal.h"

namespace scoria {
namespace {

using Tally = std::function<int64_t()>;

// Counts the replicas that hold all of the client's writes at `level`.
Tally CountOfReplicas(Call& call, uint64_t ReplicaStatus::*level) {
  Store& store = call.txn.store();
  if ((store.journal().recording() || store.commands().recording()) && store.log().logged() < call.client.last_group) {
    call.txn.RequireWorker();
    store.log().WaitUntilLogged(call.client.last_group);
  }
  const Replicas& replicas = call.subsystems().replicas;
  // Once a primary's lease is over, its successor may have been chosen without regard to what a replica gets now.
  return [&replicas, &routes = call.runtime.routes, level, ends = replicas.ends()] {
    const int64_t count = replicas.CountAt(level, ends);
    return routes.MayAcknowledge() ? count : 0;
  };
}

// Answers once `wanted` replicas are counted, or at the deadline.
void Await(Call& call, int64_t wanted, int64_t deadline_ms, const Tally& count, std::function<void(Reply&)> answer) {
  if (count() >= wanted || !call.Block({.deadline_ms = deadline_ms})) return answer(call.reply);
  call.txn.store().commands().RequestAcknowledgements();  // Unasked, a Redis sends one only each second.
  Waiter& waiter = *call.attempt.deferred.waiter;
  waiter.is_satisfied = [count, wanted] { return count() >= wanted; };
  waiter.answer = std::move(answer);
}

void WaitForReplicas(Call& call) {
  if (call.txn.store().is_replica()) throw Error("WAIT cannot be used with replica instances.");
  const int64_t wanted = call.args.NextInt64();
  const int64_t deadline_ms = DeadlineAfterMilliseconds(call, call.args.Next());
  const Tally count = CountOfReplicas(call, &ReplicaStatus::logged);
  Await(call, wanted, deadline_ms, count, [count](Reply& reply) { reply.Integer(count()); });
}

void WaitForSync(Call& call) {
  const int64_t local = call.args.NextInt64();
  if (local < 0 || local > 1) throw Error("value is out of range, value must between 0 and 1");
  const int64_t wanted = call.args.NextInt64();
  if (wanted < 0) throw Error("value is out of range, must be positive");
  const int64_t deadline_ms = DeadlineAfterMilliseconds(call, call.args.Next());
  if (call.txn.store().is_replica()) throw Error("WAITAOF cannot be used with replica instances.");

  CommitLog& log = call.txn.store().log();
  const GroupId group = call.client.last_group;
  const Tally count = CountOfReplicas(call, &ReplicaStatus::synced);
  if (count() < wanted) call.subsystems().replicas.RequestSync();
  if (local == 1 && log.synced() < group && !call.is_nested()) {
    call.txn.RequireWorker();
    log.Sync(deadline_ms == kNoDeadline ? kNever : After(std::chrono::milliseconds(deadline_ms - call.txn.now_ms())));
  }
  Await(call, wanted, deadline_ms, count, [&log, group, count](Reply& reply) {
    reply.Array(2);
    reply.Integer(log.synced() >= group ? 1 : 0);
    reply.Integer(count());
  });
}

// clang-format off
constexpr Command kWaitCommands[] = {
    {.name = "wait", .arity = Exactly(3), .flags = kBlocking, .run = WaitForReplicas, .syntax = "numreplicas timeout",
     .summary = "Waits until this client's writes are in the logs of replicas."},
    {.name = "waitaof", .arity = Exactly(4), .flags = kBlocking, .run = WaitForSync,
     .syntax = "numlocal numreplicas timeout", .summary = "Has logs synced, and waits until this client's writes are in them."},
};
// clang-format on

}  // namespace

CommandFamily WaitCommands() { return {"generic", kConnectionCategory, kWaitCommands}; }

}  // namespace scoria
