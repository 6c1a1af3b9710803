#include "server/replication/shutdown.h"

#include <algorithm>

#include "server/clients/clients.h"
#include "server/config/live_config.h"
#include "server/replication/replicas.h"
#include "storage/engine/key_locks.h"
#include "storage/engine/store.h"

namespace scoria {
namespace {

// Having held the gate, we know that every write which began before has committed. A script may never end, though.
void AwaitRunningWrites(KeyLocks& locks, Deadline deadline, const std::stop_token& stop) {
  const auto released = std::make_shared<Signal>();
  LockClaim gate(locks);
  gate.Want(LockSet::Gate());
  while (!gate.Acquire(LockClaim::Manner::kQueue, [released] { released->Raise(); }) &&
         released->Wait(deadline, stop)) {
  }
}

}  // namespace

void Shutdown::Begin(Terms terms, std::optional<ClientId> asker) {
  const MutexLock lock(mutex_);
  if (asker) askers_.push_back(*asker);
  terms_.force |= terms.force;
  if (terms.save) terms_.save = std::move(terms.save);
  if (state_ == State::kNone) {
    state_ = State::kWaiting;
    deadline_ = After(std::chrono::seconds(terms.now ? 0 : config_.Get()->replication.shutdown_timeout_s));
    clients_.pause.HoldWrites(Pause::kForShutdown, true);
    waiting_ = threads_.Start("shutdown", [this, number = ++number_, deadline = deadline_](
                                              const std::stop_token& stop) { Run(number, deadline, stop); });
  }
  if (terms.now) waiting_.request_stop();
}

bool Shutdown::Abort() {
  const MutexLock lock(mutex_);
  if (state_ != State::kWaiting) return false;
  Log(LogLevel::kNotice, "The shutdown has been aborted");
  Resume();
  return true;
}

std::optional<std::chrono::milliseconds> Shutdown::time_left() const {
  const MutexLock lock(mutex_);
  if (state_ != State::kWaiting) return std::nullopt;
  return std::chrono::ceil<std::chrono::milliseconds>(std::max(deadline_ - After({}), Deadline::duration{}));
}

void Shutdown::Run(uint64_t number, Deadline deadline, const std::stop_token& stop) {
  AwaitReplicas(deadline, stop);
  MutexLock lock(mutex_);
  if (state_ != State::kWaiting || number != number_) return;
  state_ = State::kFinishing;
  const Terms terms = terms_;
  lock.Unlock();
  try {
    if (terms.save) terms.save();
  } catch (const std::runtime_error& error) {
    Log(LogLevel::kWarning, "The save before shutting down failed: {}", error.what());
    if (!terms.force) {
      const MutexLock resuming(mutex_);
      return Resume();
    }
  }
  stop_serving_();
}

void Shutdown::AwaitReplicas(Deadline deadline, const std::stop_token& stop) try {
  if (replicas_.statuses().empty()) return;
  Log(LogLevel::kNotice, "Waiting for the replicas to catch up before shutting down");
  AwaitRunningWrites(store_.locks(), deadline, stop);
  store_.log().Sync(deadline);
  const Offsets ends = replicas_.ends();
  store_.commands().RequestAcknowledgements();
  const auto lags = [ends](const ReplicaStatus& replica) { return replica.logged < replica.OwnOf(ends); };
  replicas_.Await([&](auto replicas) { return std::ranges::none_of(replicas, lags); }, deadline, stop);
  for (const ReplicaStatus& replica : replicas_.statuses()) {
    if (!lags(replica)) continue;
    Log(LogLevel::kWarning, "The replica at {}:{} is {} bytes behind", replica.address.host, replica.address.port,
        replica.OwnOf(ends) - replica.logged);
  }
} catch (const StorageError& error) {
  Log(LogLevel::kWarning, "Not waiting for the replicas: {}", error.what());
}

void Shutdown::Resume() {
  state_ = State::kNone;
  terms_ = {};
  waiting_.request_stop();
  for (const ClientId asker : std::exchange(askers_, {})) {
    clients_.blocked.Fail(asker, "ERR Errors trying to SHUTDOWN. Check logs.");
  }
  clients_.pause.HoldWrites(Pause::kForShutdown, false);
  clients_.WakeAfterPause();
}

}  // namespace scoria
