// The server's role, as one state machine.
//
//               FAILOVER               it has all                 the request              it agrees
//   kPrimary ------------> kWaiting --------------> kAsking -----------------> kUnsure -------------> kReplica
//       ^                      |                       |        is sent           |
//       +----------------------+-----------------------+--------------------------+
//          ABORT, a timeout, or a successor that cannot be reached; or that refuses the first request
//
// REPLICAOF leads from kPrimary, kReplica or kUnsure to either of the first two. Writes wait during kWaiting, and the
// store is a replica from kAsking on. So the old primary stops before the new one can start, and once the successor may
// have been promoted, only its answer or an operator makes the old one writable again.
#pragma once

#include <optional>
#include <string>

#include "base/thread_group.h"
#include "server/replication/follower.h"

namespace scoria {

class Transaction;

// Where a server stands in its history, or in that of the Redis that it follows.
struct ReplicationPosition {
  std::string id;  // Empty if it has no history.
  uint64_t offset = 0;
  std::string previous_id;  // If there was an earlier era, which ended at `previous_end`.
  uint64_t previous_end = 0;
};

struct FailoverTerms {
  std::optional<Address> target;  // Else the first replica to catch up.
  int64_t timeout_ms = 0;         // 0 is for ever.
  bool force = false;             // At the timeout, promote the target anyway.
};

// For those that follow this server, see Replicas. Thread-safe. Every change of state is made under the gate, which
// `gate` holds, and has nothing left to commit; so a command's own writes commit in the role that admitted them.
class Replication {
 public:
  enum class State { kPrimary, kWaiting, kAsking, kUnsure, kReplica };

  // It starts in the role that the setting `replicaof` gives.
  Replication(const Runtime& runtime, Replicas& replicas, Reclaimer& reclaimer, const SpaceMonitor& space_monitor,
              ReplicationHealth& health);

  // Until now a replica has not been connecting.
  void Start();

  // REPLICAOF is two steps, because a CONFIG REWRITE later in the same MULTI must see the choice, as Sentinel's does.
  void Choose(std::optional<Address> primary);
  void FollowChoice(const Transaction& gate);

  // These need a state of kPrimary; and of kWaiting or kAsking, or else return false.
  void BeginFailover(const FailoverTerms& terms, const Transaction& gate);
  bool AbortFailover(const Transaction& gate);

  State state() const;
  std::optional<Address> primary() const;
  std::optional<LinkStatus> link() const;  // Nothing on a primary.
  ReplicationPosition position() const;

 private:
  void Enter(State next, const std::optional<Address>& primary, const Transaction& gate);
  void StartFollower() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  // In failover.cc. These run on the failover's thread, and change nothing once it has been stopped.
  void RunFailover(const FailoverTerms& terms, const std::stop_token& stop);
  Address AwaitSuccessor(const FailoverTerms& terms, const std::stop_token& stop);
  void Promote(const Address& successor, bool force, const std::stop_token& stop);
  void BecomeUnsure(const std::stop_token& stop);
  void EnterUnlessStopped(State next, const std::optional<Address>& primary, const std::stop_token& stop);

  const Runtime& runtime_;
  LinkState link_;
  const FollowerParts parts_;

  mutable Mutex mutex_;
  std::optional<Address> primary_ ABSL_GUARDED_BY(mutex_);
  State state_ ABSL_GUARDED_BY(mutex_);
  std::stop_source job_ ABSL_GUARDED_BY(mutex_);  // Of the thread that follows, or fails over.
  ThreadGroup threads_;
};

}  // namespace scoria
