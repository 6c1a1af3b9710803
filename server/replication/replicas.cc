#include "server/replication/replicas.h"

#include <algorithm>

#include "server/clients/blocked_clients.h"
#include "server/config/live_config.h"
#include "server/exec/runtime.h"
#include "storage/engine/store.h"
#include "storage/log/journal.h"

namespace scoria {
namespace {

int64_t SecondsSince(int64_t steady_us) { return (SteadyUs() - steady_us) / 1'000'000; }

void FeedThenClose(Client& client, const std::stop_token& stop, absl::FunctionRef<void()> feed) try {
  feed();
  client.Advance(ClientState::kClosing);
  client.Wake();
} catch (const std::exception& error) {
  if (!client.killed() && !stop.stop_requested()) {
    Log(LogLevel::kWarning, "Dropping the replica at {}: {}", client.peer.address, error.what());
  }
  client.Kill();
}

}  // namespace

void Replicas::Attach(Client& client, std::string id, uint64_t offset) {
  Start(client, /*is_redis=*/false,
        [this, id = std::move(id), offset](Client& fed, const auto& stop, FeedState& state) {
          FeedReplica(source_, fed, stop, id, offset, state);
        });
}

void Replicas::AttachRedis(Client& client, RedisSync sync) {
  auto subscription = std::make_shared<CommandStream::Subscription>(source_.store.commands());
  Start(client, /*is_redis=*/true,
        [this, sync = std::move(sync), subscription](Client& fed, const auto& stop, FeedState& state) {
          FeedRedis(source_, fed, stop, sync, *subscription, state);
        });
}

void Replicas::Start(Client& client, bool is_redis,
                     std::function<void(Client&, const std::stop_token&, FeedState&)> feed) {
  client.kind = ClientKind::kReplica;
  const MutexLock lock(mutex_);
  const auto replica = replicas_.emplace(replicas_.end());
  replica->client = client.shared_from_this();
  replica->heard_at_us = SteadyUs();
  replica->status.is_redis = is_redis;
  replica->status.address = client.greeting.address;
  if (replica->status.address.host.empty()) replica->status.address.host = HostOf(client.peer.address);
  replica->stop = threads_.Start("feed", [this, replica, feed = std::move(feed)](const std::stop_token& stop) {
    Client& fed = *replica->client;
    FeedThenClose(fed, stop, [&] { feed(fed, stop, replica->feed); });
    const MutexLock leaving(mutex_);
    replicas_.erase(replica);
    NoteChange();
  });
}

void Replicas::SendRdbFile(Client& client) {
  client.kind = ClientKind::kReplica;
  threads_.Start("feed",
                 [this, fed = client.shared_from_this(), greeting = client.greeting](const std::stop_token& stop) {
                   FeedThenClose(*fed, stop, [&] { FeedRdbFile(source_, *fed, stop, greeting); });
                 });
}

void Replicas::Acknowledge(const Client& client, uint64_t logged, uint64_t synced) {
  MutexLock lock(mutex_);
  for (Replica& replica : replicas_) {
    if (replica.client.get() != &client || (replica.status.is_redis && !replica.feed.has_data)) continue;
    replica.feed.acknowledged.Raise();
    replica.status.online = true;
    replica.status.logged = logged;
    replica.status.synced = synced;
    replica.heard_at_us = SteadyUs();
  }
  NoteChange();
  lock.Unlock();
  blocked_.AnswerThoseSatisfied();
}

void Replicas::RequestSync() {
  MutexLock lock(mutex_);
  for (Replica& replica : replicas_) replica.feed.sync_wanted = true;
  lock.Unlock();
  source_.store.journal().backlog().InterruptReaders();
}

std::vector<ReplicaStatus> Replicas::statuses() const {
  const MutexLock lock(mutex_);
  return Statuses();
}

std::vector<ReplicaStatus> Replicas::Statuses() const {
  std::vector<ReplicaStatus> statuses;
  for (const Replica& replica : replicas_) {
    if (!replica.client->killed()) statuses.emplace_back(replica.status).silence_s = SecondsSince(replica.heard_at_us);
  }
  return statuses;
}

// A Redis without an append-only file has synced up to 0, which must not count even if nothing has been written.
Offsets Replicas::ends() const {
  return {source_.store.journal().end(), std::max<uint64_t>(source_.store.commands().writes_end(), 1)};
}

int64_t Replicas::CountAt(uint64_t ReplicaStatus::*level, const Offsets& offsets) const {
  return std::ranges::count_if(
      statuses(), [&](const ReplicaStatus& status) { return status.online && status.*level >= status.OwnOf(offsets); });
}

bool Replicas::Await(absl::FunctionRef<bool(std::span<const ReplicaStatus>)> condition, Deadline deadline,
                     const std::stop_token& stop) {
  const std::stop_callback on_stop(stop, [this] {
    const MutexLock lock(mutex_);
    changed_.NotifyAll();
  });
  const MutexLock lock(mutex_);
  while (!condition(Statuses())) {
    if (stop.stop_requested() || !changed_.Wait(mutex_, deadline)) return false;
  }
  return true;
}

void Replicas::NoteChange() {
  const int64_t max_lag_s = source_.config.Get()->replication.max_lag_s;
  health_.good_replicas = std::ranges::count_if(
      Statuses(), [&](const ReplicaStatus& status) { return status.online && status.silence_s <= max_lag_s; });
  changed_.NotifyAll();
}

void Replicas::Tend() {
  const std::shared_ptr<const Config> config = source_.config.Get();
  const ReplicationConfig& settings = config->replication;
  if (settings.backlog_ttl_s != 0)
    source_.store.journal().EndIfUnwantedFor(std::chrono::seconds(settings.backlog_ttl_s));
  source_.store.commands().EndIfUnwantedFor(std::chrono::seconds(settings.timeout_s));
  source_.store.commands().KeepAlive(std::chrono::seconds(settings.ping_period_s));
  const MutexLock lock(mutex_);
  for (Replica& replica : replicas_) {
    if (!replica.feed.online) replica.heard_at_us = SteadyUs();
    if (!replica.client->killed() && SecondsSince(replica.heard_at_us) > settings.timeout_s) {
      Log(LogLevel::kWarning, "Dropping the replica at {}: it timed out", replica.client->peer.address);
      replica.client->Kill();
    }
    if (replica.client->killed()) replica.stop.request_stop();
  }
  NoteChange();
}

void Replicas::DropAll() {
  const MutexLock lock(mutex_);
  for (Replica& replica : replicas_) {
    replica.client->Kill();
    replica.stop.request_stop();
  }
}

}  // namespace scoria
