#include "server/replication/replication.h"

#include <algorithm>

#include "base/text.h"
#include "server/clients/clients.h"
#include "server/config/live_config.h"
#include "server/replication/replicas.h"
#include "storage/engine/store.h"
#include "storage/log/journal.h"

namespace scoria {

Replication::Replication(const Runtime& runtime, Replicas& replicas, Reclaimer& reclaimer,
                         const SpaceMonitor& space_monitor, ReplicationHealth& health)
    : runtime_(runtime),
      link_(health),
      parts_{runtime, link_, replicas, reclaimer, space_monitor},
      primary_(runtime.config.Get()->replication.primary),
      state_(primary_ ? State::kReplica : State::kPrimary) {
  link_.Reset(primary_);
}

void Replication::Start() {
  const MutexLock lock(mutex_);
  StartFollower();
}

void Replication::StartFollower() {
  if (!primary_) return;
  Log(LogLevel::kNotice, "Now a replica of {}:{}", Quote(primary_->host), primary_->port);
  job_ = threads_.Start("follower",
                        [this, primary = *primary_](const std::stop_token& stop) { Follow(parts_, primary, stop); });
}

void Replication::Choose(std::optional<Address> primary) {
  const MutexLock lock(mutex_);
  primary_ = std::move(primary);
}

void Replication::FollowChoice(const Transaction& gate) {
  const std::optional<Address> chosen = primary();
  Enter(chosen ? State::kReplica : State::kPrimary, chosen, gate);
}

void Replication::BeginFailover(const FailoverTerms& terms, const Transaction& gate) {
  Enter(State::kWaiting, std::nullopt, gate);
  const MutexLock lock(mutex_);
  job_ = threads_.Start("failover", [this, terms](const std::stop_token& stop) { RunFailover(terms, stop); });
}

// The step to kUnsure is the one that needs no gate, so the test and the stop must be one step here.
bool Replication::AbortFailover(const Transaction& gate) {
  MutexLock lock(mutex_);
  if (state_ != State::kWaiting && state_ != State::kAsking) return false;
  job_.request_stop();
  lock.Unlock();
  Enter(State::kPrimary, std::nullopt, gate);
  return true;
}

void Replication::Enter(State next, const std::optional<Address>& primary, const Transaction& gate) {
  const bool is_settled = next == State::kPrimary || next == State::kReplica;
  MutexLock lock(mutex_);
  if (is_settled) job_.request_stop();
  state_ = next;
  primary_ = primary;
  link_.Reset(next == State::kReplica ? primary : std::nullopt);
  lock.Unlock();

  Store& store = runtime_.store;
  Clients& clients = runtime_.clients;
  const bool was_primary = !store.is_replica();
  try {
    store.Assume(primary ? Role::kMirror : Role::kPrimary, gate);
  } catch (const StorageError& error) {
    Log(LogLevel::kWarning, "While changing role: {}", error.what());
  }
  if (!was_primary && !primary) Log(LogLevel::kNotice, "Now a primary");
  if (was_primary && primary) {
    clients.blocked.FailAll(
        "UNBLOCKED force unblock from blocking operation, instance state changed (master -> replica?)");
  }
  clients.pause.HoldWrites(Pause::kForFailover, !is_settled);
  if (!is_settled) return;
  clients.WakeAfterPause();
  lock.Lock();
  StartFollower();
}

Replication::State Replication::state() const {
  const MutexLock lock(mutex_);
  return state_;
}

std::optional<Address> Replication::primary() const {
  const MutexLock lock(mutex_);
  return primary_;
}

std::optional<LinkStatus> Replication::link() const {
  const MutexLock lock(mutex_);
  if (state_ == State::kAsking || state_ == State::kUnsure) return LinkStatus{.primary = primary_.value_or(Address{})};
  return link_.Get();
}

ReplicationPosition Replication::position() const {
  const std::optional<LinkStatus> status = link();
  if (status && !status->redis_id.empty()) return {.id = status->redis_id, .offset = status->redis_offset};
  // People and tools compare a replica's offset with this one, so it is in the terms of the replicas that there are.
  if (const CommandStream& commands = runtime_.store.commands();
      commands.recording() && !status && std::ranges::all_of(parts_.replicas.statuses(), &ReplicaStatus::is_redis)) {
    return {.id = commands.id(), .offset = commands.end()};
  }
  const Journal& journal = runtime_.store.journal();
  const std::vector<HistoryRow::Era> eras = journal.history().eras;
  if (eras.empty()) return {.offset = status ? 0 : journal.end()};
  return {.id = eras.back().id,
          .offset = journal.end(),
          .previous_id = eras.size() > 1 ? eras[eras.size() - 2].id : "",
          .previous_end = eras.size() > 1 ? eras.back().start : 0};
}

}  // namespace scoria
