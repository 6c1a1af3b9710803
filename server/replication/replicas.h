#pragma once

#include <absl/functional/function_ref.h>

#include <list>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/thread_group.h"
#include "server/replication/feed.h"

namespace scoria {

class BlockedClients;
struct ReplicationHealth;

struct ReplicaStatus {
  Address address;  // Where it says that it listens.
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
  void SendRdbFile(Client& client);
  void Acknowledge(const Client& client, uint64_t logged, uint64_t synced);
  // Has every replica sync its log, once it holds all that ours does now.
  void RequestSync();

  std::vector<ReplicaStatus> statuses() const;
  // How many have acknowledged `offset` at this level.
  int64_t CountAt(uint64_t ReplicaStatus::*level, uint64_t offset) const;
  // Returns false at the deadline, or once `stop` is requested.
  bool Await(absl::FunctionRef<bool(std::span<const ReplicaStatus>)> condition, Deadline deadline,
             const std::stop_token& stop);

  // Drops the replicas that have fallen silent, and the backlog once there has long been none.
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
