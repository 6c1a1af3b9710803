// Group commit. Transactions add their rows to the open group and go on; one thread closes the group and writes it as
// one batch, with one write to the log and at most one fsync, whoever its rows came from.
//
// A group passes three marks. Replies wait for it to be *logged*, which under `appendfsync always` includes the fsync.
// Its rows stay pinned in the hot tier, and range reads wait, until it is *applied* to RocksDB. Compactions may act on
// it once it is *synced*.
//
// Once a store has had a replica, each group also goes to the backlog as a record. A mirror passes on the records that
// it was sent, so that an offset means the same on every machine.
#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "storage/engine/catalog.h"
#include "storage/log/durability.h"
#include "storage/log/lock_set.h"

namespace scoria {

class Backlog;
struct Records;

class Committer {
 public:
  // Told of an error in the log, after which nothing more is written or acknowledged. A full disk is waited out.
  using FailureHandler = std::function<void(const std::string& reason)>;

  Committer(Disk& disk, Catalog& catalog, Backlog& backlog, FailureHandler on_failure);
  // Writes and syncs what is left.
  ~Committer();

  void Configure(SyncPolicy policy, uint64_t max_unlogged_bytes);
  // `listener` runs on the committer's thread each time a group is logged. It must be quick.
  void SetListener(std::function<void()> listener);

  // Adds the rows to the open group and returns its number. Never waits for the disk, and cannot fail. The
  // locks and effects are for the group's record.
  GroupId Commit(std::span<const Row> rows, const CatalogChange& change = {}, const LockSet& locks = {},
                 std::span<const Effect> effects = {});
  // The same for a mirror. Throws CorruptData, having added nothing.
  GroupId Commit(const Records& records);

  // Chooses between making records, in a new era, and copying them. Nothing may be waiting to be logged.
  void SetMirroring(bool mirroring);
  // Starts or ends the making of records. A mirror ignores it.
  void SetRecording(bool recording);
  bool recording() const { return recording_; }
  HistoryRow history();
  // Carries on in a directory that has taken the place of the old one. Nothing may be waiting to be synced.
  void Reload();

  // Has `group` written without more delay. Whoever waits for a group calls this, as late as it can, so that groups
  // grow large; a group that nobody waits for is written within a moment anyway.
  void Expedite(GroupId group);
  // Has everything so far synced without more delay, and returns the group that `synced` will then reach.
  GroupId ExpediteSync();

  // These block, and throw StorageError if the log has failed.
  void WaitUntilLogged(GroupId group);
  void WaitUntilApplied(GroupId group);
  void WaitForRoom();
  void Sync();                          // What is committed is then applied too.
  void SyncWithin(int64_t timeout_ms);  // Returns at the timeout, synced or not.

  // Writers should hold off while too much is waiting to be logged.
  bool congested() const { return unlogged_bytes_ > max_unlogged_bytes_; }

  GroupId committed() const { return committed_; }
  GroupId logged() const { return logged_; }
  const std::atomic<GroupId>& applied() const { return applied_; }
  GroupId synced() const { return synced_; }

  // The totals of a database as of `committed()`.
  KeyCounts Counts(DbIndex db);
  KeyCounts CountsOfKeyspace(KeyspaceId keyspace);
  // As of `logged()`, which can be shown without waiting.
  KeyCounts LoggedCounts(DbIndex db);

  // The earliest time in any entry added to `expiry` by the groups applied since the last call.
  int64_t TakeEarliestExpiry() { return earliest_expiry_ms_.exchange(INT64_MAX); }

  struct Totals {
    uint64_t transactions = 0;
    uint64_t groups = 0;
    uint64_t rows = 0;
    uint64_t syncs = 0;
    uint64_t sync_us = 0;
  };
  Totals totals();

 private:
  GroupId Add(std::unique_lock<std::mutex> lock, std::span<const Row> rows, size_t record_bytes);
  void Run();
  void WriteOpenGroup(std::unique_lock<std::mutex>& lock, bool sync);
  void WriteWhenThereIsRoom(std::span<const Row* const> batch, bool sync, absl::FunctionRef<void()> on_logged);
  void NoteExpiries(std::span<const Row* const> rows);
  void WaitFor(const std::atomic<GroupId>& mark, GroupId group);

  Disk& disk_;
  Catalog& catalog_;
  Backlog& backlog_;
  const FailureHandler on_failure_;

  std::mutex mutex_;
  std::condition_variable work_;
  std::condition_variable progress_;
  std::vector<Row> open_rows_;
  std::string open_record_;  // The notes for the group's record; on a mirror, whole records.
  uint64_t open_bytes_ = 0;
  GroupId open_group_;
  bool mirroring_ = true;
  bool write_wanted_ = false;
  bool sync_wanted_ = false;
  bool stopping_ = false;
  std::string failure_;
  SyncPolicy policy_ = SyncPolicy::kEverySecond;
  std::function<void()> listener_;
  Totals totals_;

  std::atomic<bool> recording_ = false;
  std::atomic<GroupId> committed_;
  std::atomic<GroupId> logged_;
  std::atomic<GroupId> applied_;
  std::atomic<GroupId> synced_;
  std::atomic<uint64_t> unlogged_bytes_ = 0;
  std::atomic<uint64_t> max_unlogged_bytes_ = UINT64_MAX;
  std::atomic<int64_t> earliest_expiry_ms_ = INT64_MAX;

  std::thread thread_;
};

}  // namespace scoria
