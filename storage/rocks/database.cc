#include "storage/rocks/database.h"

#include <fmt/core.h>
#include <rocksdb/convenience.h>

#include <algorithm>
#include <filesystem>

#include "base/errors.h"
#include "base/text.h"
#include "storage/rocks/garbage_filter.h"
#include "storage/rocks/rocksdb_compat.h"

namespace scoria {
namespace {

// RocksDB names the file in every complaint about damage, unless it is a log.
void CheckOpened(const rocksdb::Status& status, const std::filesystem::path& path) {
  const std::string text = status.ToString();
  const auto mentions = [&](std::string_view file) { return text.find(file) != std::string::npos; };
  if (!status.IsCorruption() || mentions(".sst") || mentions("MANIFEST") || mentions("CURRENT")) return Check(status);
  throw StorageError(
      fmt::format("its write-ahead log is damaged ({}). To keep the writes before the damage and drop those after it, "
                  "run: scoria-admin repair --dir {}",
                  text, Quote(path.parent_path().string())));
}

}  // namespace

void Check(const rocksdb::Status& status) {
  if (status.IsNoSpace()) throw OutOfSpace(status.ToString());
  if (!status.ok()) throw StorageError(status.ToString());
}

Database::Database(const DiskOptions& options, const std::shared_ptr<rocksdb::Cache>& cache,
                   std::shared_ptr<rocksdb::WriteBufferManager> memtables, const DiskBudget& space) {
  rocksdb::DBOptions db_options = DatabaseOptions(options, std::move(memtables), space);
  db_options.listeners.push_back(memtable_limit);

  std::vector<rocksdb::ColumnFamilyDescriptor> families;
  for (const Family family : kFamilies) {
    rocksdb::ColumnFamilyOptions family_options = FamilyOptions(family, options.memory, cache, space);
    family_options.compaction_filter_factory =
        NewGarbageFilterFactory(family, [this](std::string_view row_key) { return DeathIsRecorded(row_key); });
    families.emplace_back(std::string(kFamilyNames[static_cast<size_t>(family)]), family_options);
  }

  // RocksDB opens all families or none. Its default one is unused, and a newer format may have others.
  std::vector<std::string> existing;
  if (!rocksdb::DB::ListColumnFamilies(db_options, options.path, &existing).ok()) {
    existing = {rocksdb::kDefaultColumnFamilyName};
  }
  for (const std::string& name : existing) {
    if (std::ranges::find(kFamilyNames, name) != kFamilyNames.end()) continue;
    families.emplace_back(name, FamilyOptions(Family::kSystem, options.memory, cache, space));
  }
  CheckOpened(OpenRocksDb(db_options, options.path, families, handles, db), options.path);
}

Database::~Database() {
  rocksdb::CancelAllBackgroundWork(db.get(), /*wait=*/true);
  SetHorizon(nullptr);
  for (rocksdb::ColumnFamilyHandle* family : handles) db->DestroyColumnFamilyHandle(family).PermitUncheckedError();
  db->Close().PermitUncheckedError();
}

uint64_t Database::Property(Family family, const std::string& name) const {
  uint64_t value = 0;
  db->GetIntProperty(handle(family), name, &value);
  return value;
}

void Database::SetHorizon(std::shared_ptr<const Disk::Snapshot> horizon) {
  const std::lock_guard lock(horizon_mutex_);
  garbage_horizon_.swap(horizon);
}

// Compactions start before Open returns. Until there is a horizon, this touches nothing that Open sets.
bool Database::DeathIsRecorded(std::string_view row_key) {
  std::unique_lock lock(horizon_mutex_);
  const std::shared_ptr<const Disk::Snapshot> horizon = garbage_horizon_;
  lock.unlock();
  if (!horizon) return false;
  rocksdb::ReadOptions options = disk_read;
  options.snapshot = horizon->get();
  rocksdb::PinnableSlice value;
  return db->Get(options, handle(row_key), StoredKey(row_key), &value).ok();
}

}  // namespace scoria
