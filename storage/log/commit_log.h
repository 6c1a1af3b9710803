// How far the log has come, and the ways to wait for it. This is all of group commit that the server sees.
//
// A group passes three marks. Replies wait for it to be *logged*, which under `appendfsync always` includes the fsync.
// Its rows in the hot tier stay pinned, and range reads wait, until it is *applied* to RocksDB. Compactions may act on
// it once it is *synced*.
#pragma once

#include <atomic>
#include <exception>
#include <functional>

#include "base/mutex.h"
#include "encoding/system_rows.h"

namespace scoria {

// Thread-safe.
class CommitLog {
 public:
  GroupId committed() const { return committed_; }
  GroupId logged() const { return logged_; }
  const std::atomic<GroupId>& applied() const { return applied_; }
  GroupId synced() const { return synced_; }

  // `listener` runs on the committer's thread each time a group is logged. It must be quick.
  void SetListener(std::function<void()> listener);

  // Has `group` written without more delay. Whoever waits for a group calls this, as late as it can, so that groups
  // grow large; a group that nobody waits for is written within a moment anyway.
  void Expedite(GroupId group);

  // These block, and throw StorageError if the log has failed.
  void WaitUntilLogged(GroupId group) { WaitFor(logged_, group); }
  void WaitUntilApplied(GroupId group) { WaitFor(applied_, group); }
  void WaitUntilAllApplied() { WaitUntilApplied(committed_); }
  void WaitForRoom();
  // What is committed is then applied too. Returns at the deadline, synced or not.
  void Sync(Deadline deadline = kNever);

  // Writers hold off while too much is waiting to be logged. Publishers have an allowance of their own, so that a slow
  // disk under a heavy load does not silence Sentinel, whose PING follows its PUBLISH on one connection.
  bool congested() const { return unlogged_bytes_ > max_unlogged_bytes_; }
  bool congested_by_messages() const { return unlogged_message_bytes_ > max_unlogged_bytes_; }

  struct Totals {
    uint64_t transactions = 0;
    uint64_t groups = 0;
    uint64_t rows = 0;
    uint64_t syncs = 0;
    uint64_t sync_us = 0;
  };
  Totals totals();

 protected:
  explicit CommitLog(GroupId last)
      : open_group_(last + 1), committed_(last), logged_(last), applied_(last), synced_(last) {}

  Mutex mutex_;
  Condition work_;      // The committer waits for this.
  Condition progress_;  // Everybody else waits for this.
  GroupId open_group_ ABSL_GUARDED_BY(mutex_);
  bool write_wanted_ ABSL_GUARDED_BY(mutex_) = false;
  bool sync_wanted_ ABSL_GUARDED_BY(mutex_) = false;
  std::exception_ptr failure_ ABSL_GUARDED_BY(mutex_);
  std::function<void()> listener_ ABSL_GUARDED_BY(mutex_);
  Totals totals_ ABSL_GUARDED_BY(mutex_);

  // Changed only under the mutex, and read without it.
  std::atomic<GroupId> committed_;
  std::atomic<GroupId> logged_;
  std::atomic<GroupId> applied_;
  std::atomic<GroupId> synced_;
  std::atomic<uint64_t> unlogged_bytes_ = 0;
  std::atomic<uint64_t> unlogged_message_bytes_ = 0;
  std::atomic<uint64_t> max_unlogged_bytes_ = UINT64_MAX;

 private:
  void WaitFor(const std::atomic<GroupId>& mark, GroupId group, Deadline deadline = kNever);
};

}  // namespace scoria
