// The parts of an open store, and how a commit reaches each of them. Transactions and the storage layer's own jobs see
// this. The server sees only Store.
#pragma once

#include <atomic>
#include <vector>

#include "storage/engine/catalog.h"
#include "storage/engine/hot_tier.h"
#include "storage/engine/key_locks.h"
#include "storage/engine/slot_watch.h"
#include "storage/log/command_stream.h"
#include "storage/log/committer.h"
#include "storage/log/journal.h"
#include "storage/rocks/disk.h"

namespace scoria {

// Thread-safe.
class Engine final : private Committer::Hooks {
 public:
  Engine(const DiskOptions& options, DbIndex databases, const Clock& clock, LogFailureHandler on_log_failure);
  ~Engine() { committer.Stop(); }

  // Reads the catalog and the history from the disk. Nothing may be waiting to be synced.
  void Load();

  // Each adds the rows to the open group, shows them to readers, and returns the group. The caller holds their locks.
  GroupId Commit(std::span<Row> rows, uint32_t now_s, const CatalogChange& change, const LockSet& locks,
                 std::span<const Effect> effects, const CommandNotes& notes,
                 std::span<const std::string> moving_keys = {});
  // `rows` are those of the records, made whole. Throws CorruptData, having changed nothing.
  GroupId Commit(const Records& records, std::span<Row> rows, uint32_t now_s);
  // For the rows of objects that nobody else can see yet. They would only push others out of the hot tier, so they
  // bypass it, and the caller must wait until the group is applied before anybody reads them.
  GroupId CommitUnseen(std::span<Row> rows, uint32_t now_s);

  // Reads those of the rows that the hot tier lacks, all at once, and offers them to it. It takes no locks, and is only
  // a hint. Returns about how many came from a file.
  uint64_t Fetch(std::vector<std::string> row_keys);
  bool IsHot(std::string_view row_key) { return hot_tier.Find(HashedKey::Of(row_key), /*now_s=*/0).has_value(); }

  // Makes garbage of an object that was written in part.
  void DiscardUnfinished(ObjectId object);

  // A range read of the object's rows sees them all once this group is applied.
  GroupId LastWriteTo(ObjectId object) const { return object_marks_[object % object_marks_.size()]; }

  // The earliest time in any entry added to `expiry` by the groups applied since the last call.
  int64_t TakeEarliestExpiry() { return earliest_expiry_ms_.exchange(INT64_MAX); }
  void NoteExpiry(int64_t time_ms);
  // Counts the records of death, of objects and of keyspaces, in the groups applied so far.
  uint64_t deaths() const { return deaths_; }

  Disk disk;
  Catalog catalog;
  Committer committer;
  Journal journal;
  CommandStream commands;
  SlotWatch slot_watch;
  HotTier hot_tier;
  KeyLocks locks;

 private:
  GroupId CommitAndPublish(std::span<Row> rows, uint32_t now_s, absl::FunctionRef<size_t(GroupId)> alongside,
                           HotTier::IfAbsent if_absent = HotTier::IfAbsent::kAdmit);
  void Publish(std::span<Row> rows, GroupId group, uint32_t now_s, HotTier::IfAbsent if_absent);

  void OnClose(std::vector<Row>& rows) override;
  Row ProgressAfter(GroupId group, Committer::Rows rows) override;
  void OnLogged(bool synced) override;
  void OnApplied(Committer::Rows rows) override;

  // Ids are given out in order, so objects that share a mark are far apart in age. They cost each other only a wait.
  std::vector<std::atomic<GroupId>> object_marks_;
  std::atomic<int64_t> earliest_expiry_ms_ = INT64_MAX;
  std::atomic<uint64_t> deaths_ = 0;
};

// Other rows are only ever scanned.
bool BelongsInHotTier(const Row& row);

}  // namespace scoria
