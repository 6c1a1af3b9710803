#pragma once

#include <absl/functional/function_ref.h>

#include <functional>
#include <list>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/thread_group.h"
#include "server/replication/redis_feed.h"

namespace scoria {

class BlockedClients;
struct ReplicationHealth;

// One point in the history, as each kind of replica counts.
struct Offsets {
  uint64_t records = 0;
  uint64_t commands = 0;
};

struct ReplicaStatus {
  uint64_t OwnOf(const Offsets& offsets) const { return is_redis ? offsets.commands : offsets.records; }

  Address address;        // Where it says that it listens.
  bool is_redis = false;  // Or anything else that takes commands.
  bool online = false;
  uint64_t logged = 0;  // The offsets that it has acknowledged.
  uint64_t synced = 0;
  int64_t silence_s = 0;
};

// The clients that are being fed, each by a thread of its own, and how far they have come. Thread-safe.
class Replicas {
 public:
  Replicas(Store& store, Checkpoints& checkpoints, const LiveConfig& config, BlockedClients& blocked, Stats& stats,
           ReplicationHealth& health)
      : source_{store, checkpoints, config, stats}, blocked_(blocked), health_(health) {}

  // The client asks to go on from `offset` in the era `id`.
  void Attach(Client& client, std::string id, uint64_t offset);
  // The same for a client that takes commands. The caller holds the gate, and the store is no mirror.
  void AttachRedis(Client& client, RedisSync sync);
  void SendRdbFile(Client& client);
  void Acknowledge(const Client& client, uint64_t logged, uint64_t synced);
  // Has every Scoria sync its log, once it holds all that ours does now. A Redis goes by its own `appendfsync`.
  void RequestSync();

  std::vector<ReplicaStatus> statuses() const;
  // What a replica must acknowledge, to hold all the writes that are logged now.
  Offsets ends() const;
  // How many have acknowledged `offsets` at this level.
  int64_t CountAt(uint64_t ReplicaStatus::*level, const Offsets& offsets) const;
  // Returns false at the deadline, or once `stop` is requested.
  bool Await(absl::FunctionRef<bool(std::span<const ReplicaStatus>)> condition, Deadline deadline,
             const std::stop_token& stop);

  // Drops the replicas that have fallen silent, and each backlog once there has long been none to read it.
  void Tend();
  void DropAll();

 private:
  struct Replica {
    std::shared_ptr<Client> client;
    FeedState feed;
    ReplicaStatus status;
    int64_t heard_at_us = 0;
    std::stop_source stop;
  };

  void Start(Client& client, bool is_redis, std::function<void(Client&, const std::stop_token&, FeedState&)> feed);
  std::vector<ReplicaStatus> Statuses() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void NoteChange() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const FeedSource source_;
  BlockedClients& blocked_;
  ReplicationHealth& health_;
  mutable Mutex mutex_;
  Condition changed_;
  std::list<Replica> replicas_ ABSL_GUARDED_BY(mutex_);  // Each is removed by its own thread.
  ThreadGroup threads_;
};

}  // namespace scoria
