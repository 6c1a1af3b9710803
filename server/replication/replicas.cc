#include "server/replication/replicas.h"

#include <pthread.h>

#include <algorithm>
#include <thread>

#include "base/progress.h"
#include "server/app/server.h"
#include "server/clients/blocked_clients.h"
#include "server/config/live_config.h"
#include "server/replication/feed.h"
#include "storage/engine/store.h"

namespace scoria {
namespace {

int64_t SecondsSince(int64_t steady_us) { return (SteadyUs() - steady_us) / 1'000'000; }

// Of "host:port" or "[host]:port".
std::string HostOf(const std::string& address) {
  const std::string host = address.substr(0, address.rfind(':'));
  return host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
}

}  // namespace

struct Replicas::Feed {
  std::shared_ptr<Client> client;
  bool is_replica = false;
  FeedState state;
  ReplicaStatus status;
  int64_t heard_at_us = SteadyUs();
  std::atomic<bool> finished = false;
  std::jthread thread;

  bool counts() const { return is_replica && !client->killed; }
};

Replicas::Replicas(Server& server) : server_(server), had_replicas_at_us_(SteadyUs()) {}
Replicas::~Replicas() = default;

void Replicas::Start(Client& client, bool is_replica, std::function<void(const std::stop_token&, Feed&)> run) {
  client.kind = ClientKind::kReplica;
  const std::lock_guard lock(mutex_);
  if (stopped_) return;
  Feed& feed = feeds_.emplace_back();
  feed.client = client.shared_from_this();
  feed.is_replica = is_replica;
  feed.status.address = client.greeting.address;
  if (feed.status.address.host.empty()) feed.status.address.host = HostOf(client.peer.address);
  feed.thread = std::jthread([&feed, run = std::move(run)](const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), "feed");
    try {
      run(stop, feed);
      feed.client->closing = true;
      feed.client->Wake();
    } catch (const std::exception& error) {
      if (!feed.client->killed && !stop.stop_requested()) {
        Log(LogLevel::kWarning, "Dropping the replica at {}: {}", feed.client->peer.address, error.what());
      }
      feed.client->Kill();
    }
    feed.finished = true;
  });
}

void Replicas::Attach(Client& client, std::string id, uint64_t offset) {
  Start(client, /*is_replica=*/true, [this, id = std::move(id), offset](const std::stop_token& stop, Feed& feed) {
    FeedReplica(server_, *feed.client, stop, id, offset, feed.state);
  });
}

void Replicas::SendRdbFile(Client& client) {
  Start(client, /*is_replica=*/false,
        [this](const std::stop_token& stop, Feed& feed) { FeedRdbFile(server_, *feed.client, stop); });
}

void Replicas::Acknowledge(const Client& client, uint64_t logged, uint64_t synced) {
  for (const std::lock_guard lock(mutex_); Feed & feed : feeds_) {
    if (feed.client.get() != &client) continue;
    feed.status.online = true;
    feed.status.logged = logged;
    feed.status.synced = synced;
    feed.heard_at_us = SteadyUs();
  }
  Recount();
  server_.blocked_clients().AnswerThoseSatisfied();
}

void Replicas::RequestSync() {
  for (const std::lock_guard lock(mutex_); Feed & feed : feeds_) feed.state.sync_wanted = true;
}

std::vector<ReplicaStatus> Replicas::statuses() const {
  std::vector<ReplicaStatus> statuses;
  for (const std::lock_guard lock(mutex_); const Feed& feed : feeds_) {
    if (feed.counts()) statuses.emplace_back(feed.status).silence_s = SecondsSince(feed.heard_at_us);
  }
  return statuses;
}

int64_t Replicas::CountAt(uint64_t ReplicaStatus::*level, uint64_t offset) const {
  return std::ranges::count_if(statuses(),
                               [&](const ReplicaStatus& status) { return status.online && status.*level >= offset; });
}

void Replicas::Recount() {
  const int64_t max_lag_s = server_.config().Get()->replication.max_lag_s;
  good_ = std::ranges::count_if(
      statuses(), [&](const ReplicaStatus& status) { return status.online && status.silence_s <= max_lag_s; });
}

void Replicas::Tend() {
  const std::shared_ptr<const Config> config = server_.config().Get();
  const ReplicationConfig& settings = config->replication;
  {
    const std::lock_guard lock(mutex_);
    feeds_.remove_if([](const Feed& feed) { return feed.finished.load(); });
    for (Feed& feed : feeds_) {
      if (!feed.state.online) feed.heard_at_us = SteadyUs();
      if (!feed.counts() || SecondsSince(feed.heard_at_us) <= settings.timeout_s) continue;
      Log(LogLevel::kWarning, "Dropping the replica at {}: it timed out", feed.client->peer.address);
      feed.client->Kill();
    }
    if (!feeds_.empty() || server_.store().role() == Role::kMirror) had_replicas_at_us_ = SteadyUs();
    if (settings.backlog_ttl_s != 0 && SecondsSince(had_replicas_at_us_) >= settings.backlog_ttl_s) {
      server_.store().committer().SetRecording(false);
    }
  }
  Recount();
}

void Replicas::DropAll() {
  for (const std::lock_guard lock(mutex_); Feed & feed : feeds_) {
    if (feed.is_replica) feed.client->Kill();
  }
}

void Replicas::Stop() {
  std::unique_lock lock(mutex_);
  stopped_ = true;
  std::list<Feed> feeds = std::move(feeds_);
  lock.unlock();
  for (Feed& feed : feeds) feed.thread.request_stop();
}

}  // namespace scoria
