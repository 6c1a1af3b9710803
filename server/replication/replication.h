#pragma once

#include <list>
#include <mutex>
#include <optional>
#include <string>

#include "server/replication/follower.h"

namespace scoria {

// Where a server stands in its history, or in that of the Redis that it follows.
struct ReplicationPosition {
  std::string id;
  uint64_t offset = 0;
  std::string previous_id;  // If there was an earlier era, which ended at `previous_end`.
  uint64_t previous_end = 0;
};

// Whom this server follows, if anyone. For those that follow it, see Replicas. Thread-safe.
class Replication {
 public:
  explicit Replication(Server& server) : server_(server) {}

  // Makes the server what the setting `replicaof` says. The caller holds the gate, unless no client has come yet.
  void ObeySettings();
  // Lets go of retired followers.
  void Tend();
  void Stop();  // Returns once every thread has.

  std::optional<LinkStatus> link() const;  // Nothing on a primary.
  // Whether this is a replica that is not hearing from its primary.
  bool is_cut_off() const;
  ReplicationPosition position() const;

 private:
  Server& server_;
  mutable std::mutex mutex_;
  std::list<Follower> current_;  // One at most.
  std::list<Follower> retired_;
  bool stopped_ = false;
};

}  // namespace scoria
