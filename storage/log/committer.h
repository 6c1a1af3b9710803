// Group commit. Transactions add their rows to the open group and go on; one thread closes the group and writes it as
// one batch, with one write to the log and at most one fsync, whoever its rows came from.
#pragma once

#include <absl/functional/function_ref.h>

#include <span>
#include <thread>
#include <vector>

#include "storage/log/batch.h"
#include "storage/log/commit_log.h"
#include "storage/log/durability.h"
#include "storage/rocks/row.h"

namespace scoria {

class Disk;

// Thread-safe.
class Committer : public CommitLog {
 public:
  using Rows = std::span<const Row* const>;  // One for each row that a group wrote, in key order.

  // What the rest of the store does for each group, in this order and on the committer's thread.
  class Hooks {
   public:
    // Appends the rows that must be stored with the group. No transaction can commit meanwhile.
    virtual void OnClose(std::vector<Row>& rows) = 0;
    // Returns the row that says how far the store has come, once these are written. Some are splices.
    virtual Row ProgressAfter(GroupId group, Rows rows) = 0;
    // Each is called just before the mark moves.
    virtual void OnLogged(bool synced) = 0;
    virtual void OnApplied(Rows rows) = 0;

   protected:
    ~Hooks() = default;
  };

  // `last` is the latest group on the disk.
  Committer(Disk& disk, GroupId last, Hooks& hooks, LogFailureHandler on_failure);
  ~Committer() { Stop(); }

  void Configure(SyncPolicy policy, uint64_t max_unlogged_bytes);
  // From now on a full disk is a failure of the log. Otherwise, whoever waits for the log would keep the process alive.
  void StopWaitingForSpace();
  // Writes and syncs what is left.
  void Stop();

  // Adds the rows to the open group and returns its number. Never waits for the disk. `alongside` runs first, while the
  // group cannot close, and returns the bytes that it has put aside for it. If that throws, no row is added.
  // `replaced` are the versions that some of the rows had until now, from which splices can be made.
  GroupId Commit(
      std::span<const Row> rows, absl::FunctionRef<size_t(GroupId)> alongside = [](GroupId) { return size_t{0}; },
      std::span<Row> replaced = {});
  // The same for the upkeep that each store does for itself. The hooks never see these rows, and so no replica does.
  void CommitLocally(std::span<const Row> rows);

 private:
  struct Group {
    GroupId id = 0;
    std::vector<Row> rows;
    std::vector<Row> local_rows;
    std::vector<Row> bases;  // See batch.h.
    uint64_t bytes = 0;
    uint64_t message_bytes = 0;  // Among `bytes`: those of transactions without rows.
  };

  void Append(std::span<const Row> rows, std::vector<Row>& to, uint64_t more_bytes)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Run();
  Group CloseGroup() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Write(const Group& group, bool sync);
  void WriteWhenThereIsRoom(const Batch& batch, bool sync, absl::FunctionRef<void()> on_logged);

  Disk& disk_;
  Hooks& hooks_;
  const LogFailureHandler on_failure_;

  Group open_ ABSL_GUARDED_BY(mutex_);
  SyncPolicy policy_ ABSL_GUARDED_BY(mutex_) = SyncPolicy::kEverySecond;
  bool waits_for_space_ ABSL_GUARDED_BY(mutex_) = true;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread thread_;
};

}  // namespace scoria
