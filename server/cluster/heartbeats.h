// A primary's lease.
//
// At least ten times a term, the primary asks each replica for its promise not to stand for a term from then. The lease
// lasts until the first of the promises that it needs runs out, counted from when it was asked for, and less a margin
// for clocks that run at different rates. So a primary has stopped acknowledging before any replica may succeed it.
#pragma once

#include <map>
#include <set>

#include "base/thread_group.h"
#include "server/cluster/peer.h"
#include "server/topology/routes.h"

namespace scoria {

class Journal;

// The time between two heartbeats, and between two readings of the map.
inline std::chrono::milliseconds TickOf(std::chrono::milliseconds term) {
  return std::min(term / 10, std::chrono::milliseconds(500));
}

// One thread steers it. Each replica has a thread, so that a silent one does not hold up another's promise.
class Heartbeats {
 public:
  struct Replica {
    ClusterNode node;
    std::optional<NodeStatus> status;  // The last that it gave in this epoch.
    int64_t promised_until_us = 0;     // All times are BootUs.
    int64_t failing_since_us = 0;      // 0 while it promises and its link is up.
    bool has_caught_up = false;        // It had all that we had at the heartbeat before.
    std::string newcomer;              // The id of another node, with no keys, that answers at its address.
    std::stop_source stop;
  };

  Heartbeats(const LiveConfig& config, const Journal& journal, Routes& routes)
      : config_(config), journal_(journal), routes_(routes) {}

  // `successors` are those whose promises the lease needs.
  void Lead(const Shard& shard, std::chrono::milliseconds term, std::set<std::string> successors);
  // A node that is no primary needs no lease.
  void Stop();
  std::map<std::string, Replica> replicas() const;

 private:
  void Beat(const ClusterNode& node, uint64_t epoch, std::chrono::milliseconds term, const std::stop_token& stop);
  void UpdateLease() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const LiveConfig& config_;
  const Journal& journal_;
  Routes& routes_;
  mutable Mutex mutex_;
  uint64_t epoch_ ABSL_GUARDED_BY(mutex_) = 0;
  std::map<std::string, Replica> replicas_ ABSL_GUARDED_BY(mutex_);
  std::set<std::string> successors_ ABSL_GUARDED_BY(mutex_);
  ThreadGroup threads_;
};

}  // namespace scoria
