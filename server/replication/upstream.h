#pragma once

#include <absl/functional/function_ref.h>

#include <stop_token>

#include "protocol/request_queue.h"
#include "server/exec/executor.h"
#include "server/link/link.h"
#include "server/replication/follower.h"
#include "storage/engine/store.h"

namespace scoria {

// One connection of a follower, and what following Redis and following Scoria have in common. Any method may throw
// LinkError, or Stopped once the follower has been retired.
class Upstream {
 public:
  Upstream(Server& server, Follower& follower, std::stop_token stop);
  ~Upstream();

  Server& server() { return server_; }
  Store& store();
  Follower& follower() { return follower_; }
  Link& link() { return link_; }
  // Stands for the primary in CLIENT LIST and CLIENT KILL.
  Client& client() { return *client_; }

  // Whoever changes the store calls this with a lock held.
  void ThrowIfRetired() const;
  // Runs `body`, which commits if it writes, and delivers its effects. Returns the group that it depends on.
  GroupId Transact(LockSet locks, absl::FunctionRef<void(Transaction&)> body);
  void Assume(Role role);

  // `fill` makes a data directory with the given options, which then takes the place of ours. Until it returns,
  // clients read the old data, and a failure or a crash leaves that whole.
  void ReplaceData(absl::FunctionRef<void(const StoreOptions&)> fill);
  void NoteSyncBytes(uint64_t bytes);

  // The next request or frame, which is valid until the next call.
  Request Receive();
  // The bytes up to the end of that one, since the first.
  uint64_t received_bytes() const { return appended_bytes_ - requests_.bytes() + requests_.front_bytes(); }

  // From here on the link is up, and Receive acknowledges what NoteApplied has told it of: as the log comes to hold
  // it, and if `eagerly`, has the log written at every pause in the stream.
  void StartStreaming(uint64_t offset, bool eagerly);
  void NoteApplied(uint64_t offset, GroupId group) { applied_ = {offset, group}; }
  // Waits for the log, and acknowledges everything.
  void AcknowledgeNow();

 private:
  struct Mark {
    uint64_t offset = 0;
    GroupId group = 0;
  };

  // Trails the offset that is applied, as one of the committer's marks trails its groups.
  struct Trail {
    uint64_t offset = 0;
    Mark next;

    bool Advance(GroupId reached, Mark applied);  // Returns true if the offset has moved.
  };

  LinkOptions OptionsForLink();
  void Acknowledge(bool regardless);
  void WaitForSpace();

  Server& server_;
  Follower& follower_;
  const std::stop_token stop_;
  Executor executor_;
  std::shared_ptr<Client> client_;
  Link link_;

  RequestQueue requests_;
  bool holds_request_ = false;
  uint64_t appended_bytes_ = 0;

  bool streaming_ = false;
  bool eager_ = false;
  Mark applied_;
  Trail logged_;
  Trail synced_;
  int64_t acknowledged_at_us_ = 0;
};

// Each asks for the stream, with a full sync first if need be, and applies it until something is thrown.
[[noreturn]] void FollowRedis(Upstream& upstream);
[[noreturn]] void FollowScoria(Upstream& upstream);

}  // namespace scoria
