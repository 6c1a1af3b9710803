// The thread that carries out FAILOVER. See the states in replication.h. It never holds the gate while it waits for the
// network, so reads go on throughout.
#include <algorithm>

#include "base/progress.h"
#include "server/clients/clients.h"
#include "server/exec/executor.h"
#include "server/link/link_options.h"
#include "server/replication/replicas.h"
#include "server/replication/replication.h"
#include "storage/engine/store.h"
#include "storage/log/journal.h"

namespace scoria {
namespace {

constexpr std::chrono::milliseconds kPauseBeforeAskingAgain(500);

}  // namespace

void Replication::RunFailover(const FailoverTerms& terms, const std::stop_token& stop) try {
  const Address successor = AwaitSuccessor(terms, stop);
  EnterUnlessStopped(State::kAsking, successor, stop);
  Promote(successor, terms.force, stop);
  EnterUnlessStopped(State::kReplica, successor, stop);
} catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): whoever stopped it has chosen the state.
} catch (const std::exception& error) {
  Log(LogLevel::kWarning, "The failover has been given up: {}", error.what());
  EnterUnlessStopped(State::kPrimary, std::nullopt, stop);
}

// Writes have been held since a moment under the gate, so once the log has caught up the offset is final.
Address Replication::AwaitSuccessor(const FailoverTerms& terms, const std::stop_token& stop) {
  const Deadline deadline = terms.timeout_ms != 0 ? After(std::chrono::milliseconds(terms.timeout_ms)) : kNever;
  Store& store = runtime_.store;
  store.log().WaitUntilAllApplied();
  Address successor;
  const auto has_everything = [&](const ReplicaStatus& replica) {
    successor = terms.target.value_or(replica.address);
    return replica.address == successor && !replica.is_redis && replica.online &&
           replica.logged >= store.journal().end();
  };
  if (parts_.replicas.Await([&](auto replicas) { return std::ranges::any_of(replicas, has_everything); }, deadline,
                            stop)) {
    return successor;
  }
  if (stop.stop_requested()) throw Stopped();
  if (!terms.force || !terms.target) throw std::runtime_error("no replica caught up in time");
  return *terms.target;
}

// Throws, but for Stopped, only if the successor is certainly still a replica. A request that went unanswered may yet
// be acted on, so after one of those nothing but a yes will do.
void Replication::Promote(const Address& successor, bool force, const std::stop_token& stop) {
  const ReplicationPosition ours = position();
  for (bool may_be_promoted = false;; SleepUnlessStopped(kPauseBeforeAskingAgain, stop)) {
    try {
      const std::shared_ptr<const Config> config = runtime_.config.Get();
      const std::unique_ptr<Link> link = ConnectToPeer(OptionsForLinkTo(successor, *config), *config, stop);
      link->Call({"PING"});  // One that is frozen is found out while it is still safe to go back.

      BecomeUnsure(stop);
      const bool was_asked_before = std::exchange(may_be_promoted, true);
      const Value reply =
          link->Call({"REPLCONF", "takeover", ours.id, "offset", std::to_string(force ? 0 : ours.offset)});
      if (reply.kind != Value::Kind::kError) return;
      may_be_promoted = was_asked_before;
      ThrowRefusal(reply);
    } catch (const std::runtime_error& error) {
      if (!may_be_promoted) throw;
      Log(LogLevel::kWarning, "Staying read-only, because {}:{} may have become the primary: {}", Quote(successor.host),
          successor.port, error.what());
      runtime_.clients.pause.HoldWrites(Pause::kForFailover, false);  // Writers had better be refused than wait on.
      runtime_.clients.WakeAfterPause();
    }
  }
}

void Replication::BecomeUnsure(const std::stop_token& stop) {
  const MutexLock lock(mutex_);
  if (stop.stop_requested()) throw Stopped();
  state_ = State::kUnsure;
}

void Replication::EnterUnlessStopped(State next, const std::optional<Address>& primary, const std::stop_token& stop) {
  Executor(runtime_).Transact(LockSet::Gate(), [&](Attempt& attempt) {
    if (!stop.stop_requested()) Enter(next, primary, attempt.txn);
  });
}

}  // namespace scoria
