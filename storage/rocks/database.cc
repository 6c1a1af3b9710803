#include "storage/rocks/database.h"

#include <rocksdb/convenience.h>
#include <rocksdb/listener.h>

#include <algorithm>

#include "base/errors.h"
#include "storage/rocks/garbage_filter.h"
#include "storage/rocks/recovery.h"
#include "storage/rocks/rocksdb_compat.h"
#include "storage/rocks/watched_files.h"

namespace scoria {
namespace {

class FlushMarker final : public rocksdb::EventListener {
 public:
  explicit FlushMarker(SyncedMarksFile& marks) : marks_(marks) {}

  void OnFlushCompleted(rocksdb::DB* /*db*/, const rocksdb::FlushJobInfo& flush) override {
    marks_.NoteFlushed(flush.largest_seqno);
  }

 private:
  SyncedMarksFile& marks_;
};

}  // namespace

void Check(const rocksdb::Status& status) {
  if (status.IsNoSpace()) throw OutOfSpace(status.ToString());
  if (!status.ok()) throw StorageError(status.ToString());
}

Database::Database(const DiskOptions& options, const std::shared_ptr<rocksdb::Cache>& cache,
                   std::shared_ptr<rocksdb::WriteBufferManager> memtables, Volume& volume) {
  const DiskBudget space = volume.Measure().budget();
  rocksdb::DBOptions db_options = DatabaseOptions(options, std::move(memtables), space);
  db_options.listeners.push_back(memtable_limit);

  std::vector<rocksdb::ColumnFamilyDescriptor> families;
  for (const Family family : kFamilies) {
    rocksdb::ColumnFamilyOptions family_options = FamilyOptions(family, options.memory, cache, space);
    family_options.compaction_filter_factory =
        NewGarbageFilterFactory(family, [this](std::string_view row_key) { return DeathIsRecorded(row_key); });
    families.emplace_back(std::string(kFamilyNames[static_cast<size_t>(family)]), family_options);
  }

  recovery_ = std::make_unique<Recovery>(options, db_options, families);
  recovery_->Direct(db_options);

  // RocksDB opens all families or none. Its default one is unused, and a newer format may have others.
  std::vector<std::string> existing = {rocksdb::kDefaultColumnFamilyName};
  if (!db_options.create_if_missing) Check(rocksdb::DB::ListColumnFamilies(db_options, options.path, &existing));
  for (const std::string& name : existing) {
    if (std::ranges::find(kFamilyNames, name) != kFamilyNames.end()) continue;
    families.emplace_back(name, FamilyOptions(Family::kSystem, options.memory, cache, space));
  }

  const bool read_only = options.opening == Opening::kReadOnly;
  if (!read_only) {
    volume.ReleaseBallast();  // Opening needs room to turn the log into tables.
    env_ = WatchFiles(*db_options.env, options.path, marks.emplace(options.path, recovery_->marks()));
    db_options.env = env_.get();
    db_options.listeners.push_back(std::make_shared<FlushMarker>(*marks));
  }
  const rocksdb::Status status = OpenRocksDb(db_options, options.path, families, read_only, handles, db);
  recovery_->Finish();
  Check(status);
}

Database::~Database() {
  rocksdb::CancelAllBackgroundWork(db.get(), /*wait=*/true);
  SetHorizon(nullptr);
  for (rocksdb::ColumnFamilyHandle* family : handles) db->DestroyColumnFamilyHandle(family).PermitUncheckedError();
  db->Close().PermitUncheckedError();
  db.reset();  // Before what it refers to.
}

uint64_t Database::Property(Family family, const std::string& name) const {
  uint64_t value = 0;
  db->GetIntProperty(handle(family), name, &value);
  return value;
}

rocksdb::Status Database::RequestFlush(Family family) const {
  rocksdb::FlushOptions options;
  options.wait = false;
  options.allow_write_stall = true;
  return db->Flush(options, handle(family));
}

void Database::SetHorizon(std::shared_ptr<const Disk::Snapshot> horizon) {
  const MutexLock lock(horizon_mutex_);
  garbage_horizon_.swap(horizon);
}

// Compactions start before Open returns. Until there is a horizon, this touches nothing that Open sets.
bool Database::DeathIsRecorded(std::string_view row_key) {
  MutexLock lock(horizon_mutex_);
  const std::shared_ptr<const Disk::Snapshot> horizon = garbage_horizon_;
  lock.Unlock();
  if (!horizon) return false;
  rocksdb::ReadOptions options = disk_read;
  options.snapshot = horizon->get();
  rocksdb::PinnableSlice value;
  return db->Get(options, handle(row_key), StoredKey(row_key), &value).ok();
}

}  // namespace scoria
