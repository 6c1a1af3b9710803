#pragma once

#include <absl/functional/function_ref.h>

#include <stop_token>

#include "protocol/request_queue.h"
#include "server/exec/executor.h"
#include "server/link/link.h"
#include "server/replication/follower.h"
#include "server/replication/spool.h"
#include "storage/engine/store.h"

namespace scoria {

// How a connection went, which decides when the next is made.
struct LinkOutcome {
  bool had_full_sync = false;
  int64_t up_since_us = 0;
  uint64_t free_bytes_needed = 0;  // If the disk was too full.
};

// One connection of a follower, and what following Redis and following Scoria have in common. Any method may throw
// LinkError, or Stopped once the follower has been told to stop.
class Upstream {
 public:
  Upstream(const FollowerParts& parts, const Address& primary, std::stop_token stop, LinkOutcome& outcome);
  ~Upstream();

  const Runtime& runtime() { return parts_.runtime; }
  Store& store() { return runtime().store; }
  Link& link() { return link_; }
  // Stands for the primary in CLIENT LIST and CLIENT KILL.
  Client& client() { return *client_; }
  void UpdateStatus(absl::FunctionRef<void(LinkStatus&)> change) { parts_.link.Update(stop_, change); }

  // ---- Changing the store ----

  // Whoever does so calls this with a lock held.
  void ThrowIfStopped() const;
  // Runs `body` as a replay, and commits. Returns the group that it depends on.
  GroupId Transact(LockSet locks, absl::FunctionRef<void(Transaction&)> body);
  void Assume(Role role);
  // Until a full sync ends, our offset is 0. It may have been on a branch of history that is dead, and if it still
  // looked the highest, Sentinel would promote us over a replica that has writes which we lack.
  void ForgetPosition();

  // `fill` makes a data directory with the given options, which then takes the place of ours. Until it returns,
  // clients read the old data, and a failure or a crash leaves that whole.
  void ReplaceData(absl::FunctionRef<void(const StoreOptions&)> fill);
  // Both are for `fill`, and throw OutOfSpace.
  void RequireRoomFor(uint64_t bytes);
  void NoteSyncBytes(uint64_t bytes);
  // Whether the disk can spare more for a Spool.
  bool may_spool() { return store().headroom().room() < Room::kInReserve; }

  // ---- Reading ----

  // From here until it has caught up, whatever arrives is taken at once, and kept on the disk until it is wanted.
  void ReadAhead() { spool_.emplace(store().directory()); }
  // As in Link.
  std::string_view Peek();
  void Consume(size_t bytes) { spool_ ? spool_->Consume(bytes) : link_.Consume(bytes); }
  // The next request or frame, which is valid until the next call.
  Request Receive();
  // The bytes up to the end of that one, since the first.
  uint64_t received_bytes() const { return appended_bytes_ - requests_.bytes() + requests_.front_bytes(); }

  // ---- Acknowledging ----

  // From here on the link is up, and Receive acknowledges what NoteApplied has told it of: as the log comes to hold
  // it, and if `eagerly`, has the log written at every pause in the stream.
  void StartStreaming(uint64_t offset, bool eagerly);
  void NoteApplied(uint64_t offset, GroupId group) { applied_ = {offset, group}; }
  // If there is news, or it is time for a sign of life.
  void AcknowledgeIfDue();
  // Waits for the log, and acknowledges everything.
  void AcknowledgeNow();

 private:
  struct Position {
    uint64_t offset = 0;
    GroupId group = 0;  // That holds everything up to the offset.
  };

  // The primary's offset that corresponds to one of our log's marks. Rather than remember the offset of every group, it
  // picks one applied position, and moves there once the mark has passed its group.
  struct DurableOffset {
    uint64_t offset = 0;
    Position next;

    bool Advance(GroupId mark, Position applied);  // Returns true if the offset has moved.
  };

  LinkOptions OptionsForLink(const Address& primary);
  void TakeIn(Spool& spool);
  void AwaitInput();

  const FollowerParts& parts_;
  const std::stop_token stop_;
  LinkOutcome& outcome_;
  Executor executor_;
  std::shared_ptr<Client> client_;
  Link link_;

  std::optional<Spool> spool_;
  RequestQueue requests_;
  bool holds_request_ = false;
  uint64_t appended_bytes_ = 0;

  bool eager_ = false;
  Position applied_;
  DurableOffset logged_;
  DurableOffset synced_;
  Deadline acknowledgement_due_;
};

// Each asks for the stream, with a full sync first if need be, and applies it until something is thrown.
[[noreturn]] void FollowRedis(Upstream& upstream);
[[noreturn]] void FollowScoria(Upstream& upstream);

}  // namespace scoria
