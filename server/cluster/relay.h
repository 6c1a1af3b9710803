#pragma once

#include <deque>
#include <map>
#include <memory>

#include "base/thread_group.h"
#include "server/cluster/peer.h"
#include "server/exec/runtime.h"

namespace scoria {

// Takes what is published on this node to all the others, in order, each by a thread of its own. As in Redis, a node
// that cannot be reached, or is too far behind, misses messages. Thread-safe.
class Relay {
 public:
  explicit Relay(const Runtime& runtime) : runtime_(runtime) {}

  // It leaves once `group` is logged, since it may tell of a write (invariant I2).
  void Publish(std::string_view channel, std::string_view message, GroupId group);

 private:
  struct Message {
    OwnedRequest request;
    size_t bytes;
    GroupId group;
  };

  struct Queue {
    Signal filled;
    std::stop_source stop;
    std::vector<std::shared_ptr<const Message>> messages;
    size_t bytes = 0;
  };

  void FollowMap() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Send(const ClusterNode& node, Queue& queue, const std::stop_token& stop);

  const Runtime& runtime_;
  Mutex mutex_;  // Guards the queues' contents too.
  std::shared_ptr<const ClusterMap> map_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, std::shared_ptr<Queue>> queues_ ABSL_GUARDED_BY(mutex_);  // By id and address.
  ThreadGroup threads_;
};

}  // namespace scoria
