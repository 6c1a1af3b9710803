#include "storage/engine/catalog.h"

#include <fmt/core.h>

#include "base/errors.h"
#include "base/random.h"
#include "encoding/bytes.h"
#include "storage/rocks/disk.h"

namespace scoria {
namespace {

// The format row is written first and alone: before RocksDB 9.10, a snapshot of an empty database can lose a key.
// Each format only adds to the one before, so a new version in this row is the whole of a migration.
FormatRow OpenFormat(Disk& disk) {
  const Row stored = disk.Get(SystemRowKey(SystemTag::kFormat));
  FormatRow format = stored.exists() ? FormatRow::Decode(stored.value()) : FormatRow{0, RandomU64()};
  if (std::exchange(format.version, kFormatVersion) != kFormatVersion) {
    const Row row(stored.key(), format.Encode());
    disk.Write({{&row}}, /*sync=*/true);
  }
  return format;
}

}  // namespace

// Local ids are not saved. Starting at random keeps them apart from those of earlier runs.
Catalog::Catalog(DbIndex databases)
    : next_local_id_(kFirstLocalId + RandomBelow(kFirstLocalId / 2)), keyspaces_(databases) {}

void Catalog::Load(Disk& disk) {
  member_hash_seed_ = OpenFormat(disk).member_hash_seed;
  next_id_ = disk.Read<ProgressRow>(SystemRowKey(SystemTag::kProgress)).next_id;
  std::vector<KeyspaceId> stored = disk.Read<DatabasesRow>(SystemRowKey(SystemTag::kDatabases)).keyspaces;
  while (stored.size() < databases()) stored.push_back(NewId());
  std::vector<KeyCounts> counts;
  for (DbIndex db = 0; db < stored.size(); ++db) {
    counts.push_back(disk.Read<KeyCounts>(SystemRowKey(SystemTag::kCounts, stored[db])));
    if (db >= databases() && counts.back().keys > 0) {
      throw StorageError(fmt::format("it has keys in database {}, but 'databases' is {}", db, databases()));
    }
  }
  counts.resize(databases());
  const auto slots = disk.Read<SlotsRow>(SystemRowKey(SystemTag::kSlots));

  const MutexLock lock(mutex_);
  SetSlots(slots);
  counts_.clear();
  for (DbIndex db = 0; db < databases(); ++db) counts_[keyspaces_[db] = stored[db]] = counts[db];
  logged_counts_ = std::move(counts);
  keyspaces_unsaved_ = true;
}

std::optional<DbIndex> Catalog::DatabaseOf(KeyspaceId keyspace) const {
  for (DbIndex db = 0; db < databases(); ++db) {
    if (keyspaces_[db] == keyspace) return db;
  }
  return std::nullopt;
}

SlotsRow Catalog::slots() const {
  const MutexLock lock(mutex_);
  return slots_;
}

void Catalog::SetSlots(const SlotsRow& slots) {
  slots_ = slots;
  for (Slot slot = 0; slot < kSlots; ++slot) is_foreign_[slot].store(!slots.owned[slot], std::memory_order_relaxed);
  is_partial_ = !slots.owned.all();
}

KeyCounts Catalog::CountsOf(KeyspaceId keyspace) const {
  const auto found = counts_.find(keyspace);
  return found == counts_.end() ? KeyCounts{} : found->second;
}

KeyCounts Catalog::Counts(DbIndex db) const {
  const MutexLock lock(mutex_);
  return CountsOf(keyspace(db));
}

KeyCounts Catalog::CountsOfKeyspace(KeyspaceId keyspace) const {
  const MutexLock lock(mutex_);
  return CountsOf(keyspace);
}

KeyCounts Catalog::LoggedCounts(DbIndex db) const {
  const MutexLock lock(mutex_);
  return logged_counts_[db];
}

void Catalog::Apply(const CatalogChange& change, GroupId group) {
  if (change.keyspaces.empty() && change.counts.empty() && !change.slots) return;
  const MutexLock lock(mutex_);
  if (change.slots) SetSlots(*change.slots);
  if (!change.keyspaces.empty()) Remap(change.keyspaces, group);
  for (const auto& [keyspace, delta] : change.counts) {
    const auto total = counts_.find(keyspace);
    if (total == counts_.end()) continue;  // The same transaction went on to flush it.
    total->second += delta;
    unsaved_counts_.insert(keyspace);
  }
}

void Catalog::Remap(std::span<const KeyspaceId> keyspaces, GroupId group) {
  remapped_in_ = group;
  std::map<KeyspaceId, KeyCounts> kept;
  for (DbIndex db = 0; db < databases(); ++db) {
    keyspaces_[db] = keyspaces[db];
    kept[keyspaces[db]] = CountsOf(keyspaces[db]);
  }
  for (const auto& [keyspace, unused] : counts_) {
    if (!kept.contains(keyspace)) unsaved_counts_.insert(keyspace);
  }
  counts_ = std::move(kept);
  keyspaces_unsaved_ = true;
}

void Catalog::Absorb(std::span<const Row> rows, uint64_t next_id, GroupId group) {
  std::vector<KeyspaceId> keyspaces;
  std::map<KeyspaceId, KeyCounts> totals;
  std::unique_ptr<const SlotsRow> slots;
  for (const Row& row : rows) {
    if (IsSystemRow(row.key(), SystemTag::kCounts)) {
      totals[LastIdInSystemRow(row.key())] = KeyCounts::Decode(row.value());
    } else if (IsSystemRow(row.key(), SystemTag::kSlots)) {
      slots = std::make_unique<SlotsRow>(SlotsRow::Decode(row.value()));
    } else if (IsSystemRow(row.key(), SystemTag::kDatabases)) {
      keyspaces = DatabasesRow::Decode(row.value()).keyspaces;
      if (keyspaces.size() != databases()) throw CorruptData("the primary had another number of databases");
    }
  }
  const MutexLock lock(mutex_);
  if (slots) SetSlots(*slots);
  if (!keyspaces.empty()) Remap(keyspaces, group);
  for (const auto& [keyspace, total] : totals) {
    if (counts_.contains(keyspace)) counts_[keyspace] = total;
    unsaved_counts_.insert(keyspace);
  }
  next_id_ = std::max<uint64_t>(next_id_, next_id);
}

void Catalog::Save(std::vector<Row>& rows) {
  const MutexLock lock(mutex_);
  if (keyspaces_unsaved_ || !unsaved_counts_.empty()) {
    for (const KeyspaceId keyspace : keyspaces_) saved_counts_.push_back(CountsOf(keyspace));
  }
  if (std::exchange(keyspaces_unsaved_, false)) {
    rows.emplace_back(SystemRowKey(SystemTag::kDatabases),
                      DatabasesRow{.keyspaces = {keyspaces_.begin(), keyspaces_.end()}}.Encode());
  }
  for (const KeyspaceId keyspace : std::exchange(unsaved_counts_, {})) {
    const std::string row_key = SystemRowKey(SystemTag::kCounts, keyspace);
    const KeyCounts total = CountsOf(keyspace);
    rows.push_back(total.keys == 0 ? Row::Absent(row_key) : Row(row_key, total.Encode()));
  }
}

void Catalog::MarkLogged() {
  const MutexLock lock(mutex_);
  if (!saved_counts_.empty()) logged_counts_.swap(saved_counts_);
  saved_counts_.clear();
}

}  // namespace scoria
