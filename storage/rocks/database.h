// An open RocksDB. Only Disk uses this.
#pragma once

#include <rocksdb/db.h>
#include <rocksdb/snapshot.h>

#include <atomic>
#include <memory>
#include <vector>

#include "storage/rocks/disk.h"
#include "storage/rocks/memtable_limit.h"
#include "storage/rocks/options.h"
#include "storage/rocks/synced_marks.h"

namespace scoria {

class Recovery;

// Throws StorageError, or OutOfSpace.
void Check(const rocksdb::Status& status);

inline rocksdb::Slice StoredKey(std::string_view row_key) { return row_key.substr(1); }
// Every stored key starts with an id, a time or a tag, whose first byte is never this.
inline rocksdb::Slice StoredEnd(const RowRange& range) {
  return FamilyOf(range.end) == FamilyOf(range.begin) ? StoredKey(range.end) : "\xff";
}

class Disk::Snapshot {
 public:
  explicit Snapshot(rocksdb::DB& db) : managed_(&db) {}
  const rocksdb::Snapshot* get() const { return managed_.snapshot(); }

 private:
  mutable rocksdb::ManagedSnapshot managed_;
};

class Database {
 public:
  Database(const DiskOptions& options, const std::shared_ptr<rocksdb::Cache>& cache,
           std::shared_ptr<rocksdb::WriteBufferManager> memtables, Volume& volume);
  ~Database();

  rocksdb::ColumnFamilyHandle* handle(Family family) const { return handles[static_cast<size_t>(family)]; }
  rocksdb::ColumnFamilyHandle* handle(std::string_view row_key) const { return handle(FamilyOf(row_key)); }
  uint64_t Property(Family family, const std::string& name) const;
  rocksdb::Status RequestFlush(Family family) const;  // Does not wait for it.
  void SetHorizon(std::shared_ptr<const Disk::Snapshot> horizon);

  const std::shared_ptr<MemtableLimit> memtable_limit = std::make_shared<MemtableLimit>();
  const rocksdb::ReadOptions disk_read = DiskRead();
  std::optional<SyncedMarksFile> marks;  // Unless it is read-only.
  std::unique_ptr<rocksdb::DB> db;
  std::vector<rocksdb::ColumnFamilyHandle*> handles;  // Ours by Family, then any others.
  std::atomic<bool> compactions_cancelled = false;
  std::atomic<bool> superseded = false;

 private:
  bool DeathIsRecorded(std::string_view row_key);

  std::unique_ptr<Recovery> recovery_;
  std::unique_ptr<rocksdb::Env> env_;
  Mutex horizon_mutex_;
  std::shared_ptr<const Disk::Snapshot> garbage_horizon_ ABSL_GUARDED_BY(horizon_mutex_);
};

}  // namespace scoria
