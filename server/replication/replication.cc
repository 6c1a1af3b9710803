#include "server/replication/replication.h"

#include "base/text.h"
#include "server/app/server.h"
#include "server/clients/blocked_clients.h"
#include "server/config/live_config.h"
#include "storage/engine/store.h"

namespace scoria {

void Replication::ObeySettings() {
  const std::optional<Address> primary = server_.config().Get()->replication.primary;
  Store& store = server_.store();
  const bool was_primary = !store.is_replica();
  {
    const std::lock_guard lock(mutex_);
    for (Follower& follower : current_) follower.Retire();
    retired_.splice(retired_.end(), current_);
  }
  try {
    store.Assume(primary ? Role::kMirror : Role::kPrimary);
  } catch (const StorageError& error) {
    Log(LogLevel::kWarning, "While changing role: {}", error.what());
  }
  if (!primary) {
    if (!was_primary) Log(LogLevel::kNotice, "Now a primary");
    return;
  }
  Log(LogLevel::kNotice, "Now a replica of {}:{}", Quote(primary->host), primary->port);
  if (was_primary) {
    server_.blocked_clients().FailAll(
        "UNBLOCKED force unblock from blocking operation, instance state changed (master -> replica?)");
  }
  const std::lock_guard lock(mutex_);
  if (!stopped_) current_.emplace_back(server_, *primary);
}

void Replication::Tend() {
  const std::lock_guard lock(mutex_);
  retired_.remove_if([](const Follower& follower) { return follower.finished(); });
}

void Replication::Stop() {
  std::list<Follower> all;
  const std::lock_guard lock(mutex_);
  stopped_ = true;
  all.splice(all.end(), current_);
  all.splice(all.end(), retired_);
}

std::optional<LinkStatus> Replication::link() const {
  {
    const std::lock_guard lock(mutex_);
    if (!current_.empty()) return current_.front().status();
  }
  if (!server_.store().is_replica()) return std::nullopt;
  return LinkStatus{.primary = server_.config().Get()->replication.primary.value_or(Address{})};
}

bool Replication::is_cut_off() const {
  if (!server_.store().is_replica()) return false;
  const std::lock_guard lock(mutex_);
  return current_.empty() || !current_.front().is_up();
}

ReplicationPosition Replication::position() const {
  if (const std::optional<LinkStatus> status = link(); status && !status->redis_id.empty()) {
    return {.id = status->redis_id, .offset = status->redis_offset};
  }
  const std::vector<HistoryRow::Era> eras = server_.store().committer().history().eras;
  return {.id = eras.empty() ? server_.run_id() : eras.back().id,
          .offset = server_.store().backlog().end(),
          .previous_id = eras.size() > 1 ? eras[eras.size() - 2].id : "",
          .previous_end = eras.size() > 1 ? eras.back().start : 0};
}

}  // namespace scoria
