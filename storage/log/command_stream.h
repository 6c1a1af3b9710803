// The store's writes as Redis's commands, for replicas that cannot take rows. It is kept only while one is attached,
// or has just been.
//
// It has a backlog and offsets of its own, because a Redis counts the bytes that it is sent. Like a record, a group's
// commands are appended before the group is logged, and shown to readers afterwards (invariant I2). The group stores
// the offset that it reaches, so a checkpoint knows where in the stream it stands. Unlike the journal, the stream does
// not outlast the process, and a mirror has none.
#pragma once

#include <absl/functional/function_ref.h>

#include <array>
#include <atomic>
#include <chrono>
#include <optional>
#include <string>

#include "base/mutex.h"
#include "storage/log/backlog.h"
#include "storage/log/command_notes.h"

namespace scoria {

class Committer;

// Thread-safe.
class CommandStream {
 public:
  // An id is as long as Redis's. Its last digits are zeros, and free for a feed to use.
  static constexpr size_t kRandomIdDigits = 38;

  CommandStream(std::string folder, Committer& committer);

  // ---- For followers. ----

  // Keeps the stream going for as long as it lives, unless End is called. Make it under the gate, so that every
  // transaction that commits afterwards has taken notes.
  class Subscription {
   public:
    explicit Subscription(CommandStream& stream);
    Subscription(const Subscription&) = delete;
    ~Subscription();

    const std::string& id() const { return id_; }
    bool has_ended() const { return stream_.id() != id_; }

   private:
    CommandStream& stream_;
    std::string id_;
  };
  void EndIfUnwantedFor(std::chrono::seconds time);

  // These two add a command that is about the link: PING, unless the stream had one within `period`; and GETACK.
  void KeepAlive(std::chrono::seconds period);
  void RequestAcknowledgements();

  bool recording() const { return recording_; }
  std::string id() const;  // Empty unless it is recording.
  // The offset that the logged groups have reached; and the same without the commands about the link that came last.
  uint64_t end() const { return backlog_.end(); }
  uint64_t writes_end() const { return writes_end_; }
  // Whether there is such a caveat anywhere past `offset`; or anywhere at all since the stream began.
  bool HasAfter(Caveat caveat, uint64_t offset) const { return caveat_ends_[static_cast<size_t>(caveat)] > offset; }
  bool HasHad(Caveat caveat) const { return HasAfter(caveat, start_); }
  Backlog& backlog() { return backlog_; }

  // ---- For the store. ----

  // Nothing may be waiting to be logged.
  void Open(uint64_t end);
  void End();
  // Alongside a commit. Returns the bytes that it adds to the open group.
  size_t Note(const CommandNotes& notes);

  // ---- For the committer's hooks. ----

  void CloseGroup();
  // Puts the closed group in the backlog, and returns the offset that it reaches.
  uint64_t Append();
  void Publish();

 private:
  struct Group {
    std::string writes;
    std::optional<DbIndex> db;  // Each group selects its own, so that a replica can start at any.
    uint32_t caveats = 0;
    bool pings = false;
    bool asks_for_acknowledgements = false;
    bool recording = false;
  };

  // Runs `change` under the mutex, as part of the open group, and has that written.
  void Change(absl::FunctionRef<void()> change);
  void Begin() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Finish() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Committer& committer_;
  Backlog backlog_;

  mutable Mutex mutex_;
  std::string id_ ABSL_GUARDED_BY(mutex_);
  int subscriptions_ ABSL_GUARDED_BY(mutex_) = 0;
  int64_t wanted_at_us_ ABSL_GUARDED_BY(mutex_) = 0;
  int64_t pinged_at_us_ ABSL_GUARDED_BY(mutex_) = 0;
  Group open_ ABSL_GUARDED_BY(mutex_);
  std::atomic<bool> recording_ = false;
  std::atomic<uint64_t> start_ = 0;
  std::atomic<uint64_t> writes_end_ = 0;
  std::array<std::atomic<uint64_t>, kCaveats> caveat_ends_{};  // Of the last group that had each.

  // Only the committer's thread uses these.
  Group closed_;
  std::optional<uint64_t> closed_writes_end_;
};

}  // namespace scoria
