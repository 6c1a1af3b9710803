#include "storage/engine/catalog.h"

#include <fmt/core.h>

#include "base/errors.h"
#include "base/random.h"
#include "encoding/bytes.h"
#include "storage/rocks/disk.h"

namespace scoria {
namespace {

constexpr size_t kMaxEras = 64;
constexpr size_t kEraIdDigits = 40;

template <typename SystemRow>
SystemRow Load(const Disk& disk, const std::string& row_key) {
  const Row row = disk.Get(row_key);
  return row.exists() ? SystemRow::Decode(row.value()) : SystemRow{};
}

// The format row is written first and alone: before 9.10, a snapshot of an empty database can lose a key.
FormatRow OpenFormat(Disk& disk) {
  Row row = disk.Get(SystemRowKey(SystemTag::kFormat));
  if (!row.exists()) {
    row = Row(row.key(), FormatRow{.member_hash_seed = RandomU64()}.Encode());
    disk.Write({{&row}}, /*sync=*/true);
  }
  return FormatRow::Decode(row.value());
}

}  // namespace

// Local ids are not saved. Starting at random keeps them apart from those of earlier runs.
Catalog::Catalog(Disk& disk, DbIndex databases)
    : format_(OpenFormat(disk)),
      progress_at_opening_(Load<ProgressRow>(disk, SystemRowKey(SystemTag::kProgress))),
      next_id_(progress_at_opening_.next_id),
      next_local_id_(kFirstLocalId + RandomBelow(kFirstLocalId / 2)),
      history_(Load<HistoryRow>(disk, SystemRowKey(SystemTag::kHistory))),
      keyspaces_(databases) {
  std::vector<KeyspaceId> stored = Load<DatabasesRow>(disk, SystemRowKey(SystemTag::kDatabases)).keyspaces;
  while (stored.size() < databases) stored.push_back(NewId());
  for (DbIndex db = 0; db < stored.size(); ++db) {
    const auto counts = Load<KeyCounts>(disk, SystemRowKey(SystemTag::kCounts, stored[db]));
    if (db < databases) {
      keyspaces_[db] = stored[db];
      counts_[stored[db]] = counts;
      logged_counts_.push_back(counts);
    } else if (counts.keys > 0) {
      throw StorageError(fmt::format("it has keys in database {}, but 'databases' is {}", db, databases));
    }
  }
}

std::optional<DbIndex> Catalog::DatabaseOf(KeyspaceId keyspace) const {
  for (DbIndex db = 0; db < databases(); ++db) {
    if (keyspaces_[db] == keyspace) return db;
  }
  return std::nullopt;
}

KeyCounts Catalog::counts(KeyspaceId keyspace) const {
  const auto found = counts_.find(keyspace);
  return found == counts_.end() ? KeyCounts{} : found->second;
}

void Catalog::Apply(const CatalogChange& change) {
  if (!change.keyspaces.empty()) {
    std::map<KeyspaceId, KeyCounts> kept;
    for (DbIndex db = 0; db < databases(); ++db) {
      keyspaces_[db] = change.keyspaces[db];
      kept[change.keyspaces[db]] = counts(change.keyspaces[db]);
    }
    for (const auto& [keyspace, unused] : counts_) {
      if (!kept.contains(keyspace)) unsaved_counts_.insert(keyspace);
    }
    counts_ = std::move(kept);
    keyspaces_unsaved_ = true;
  }
  for (const auto& [keyspace, delta] : change.counts) {
    const auto total = counts_.find(keyspace);
    if (total == counts_.end()) continue;  // The same transaction went on to flush it.
    total->second += delta;
    unsaved_counts_.insert(keyspace);
  }
}

void Catalog::Absorb(std::span<const Row> rows, uint64_t next_id) {
  CatalogChange change;
  std::map<KeyspaceId, KeyCounts> totals;
  std::optional<HistoryRow> history;
  for (const Row& row : rows) {
    if (IsSystemRow(row.key(), SystemTag::kCounts)) {
      totals[LastIdInSystemRow(row.key())] = KeyCounts::Decode(row.value());
    } else if (IsSystemRow(row.key(), SystemTag::kHistory)) {
      history = HistoryRow::Decode(row.value());
    } else if (IsSystemRow(row.key(), SystemTag::kDatabases)) {
      change.keyspaces = DatabasesRow::Decode(row.value()).keyspaces;
      if (change.keyspaces.size() != databases()) throw CorruptData("the primary had another number of databases");
    }
  }
  Apply(change);
  for (const auto& [keyspace, total] : totals) {
    if (counts_.contains(keyspace)) counts_[keyspace] = total;
    unsaved_counts_.insert(keyspace);
  }
  if (history) history_ = std::move(*history);
  next_id_ = std::max<uint64_t>(next_id_, next_id);
}

void Catalog::Become(const Catalog& other) {
  format_ = other.format_;
  next_id_ = other.next_id();
  history_ = other.history_;
  for (DbIndex db = 0; db < databases(); ++db) keyspaces_[db] = other.keyspace(db);
  counts_ = other.counts_;
  logged_counts_ = other.logged_counts_;
  keyspaces_unsaved_ = true;
}

void Catalog::BeginEra() {
  if (history_.eras.size() == kMaxEras) history_.eras.erase(history_.eras.begin());
  history_.eras.push_back({.id = SecureRandomHex(kEraIdDigits)});
  history_unsaved_ = true;
}

void Catalog::EndHistory() {
  history_ = {};
  history_unsaved_ = true;
}

void Catalog::Save(uint64_t offset, std::vector<Row>& rows) {
  if (std::exchange(history_unsaved_, false)) {
    if (!history_.eras.empty()) history_.eras.back().start = offset;
    rows.emplace_back(SystemRowKey(SystemTag::kHistory), history_.Encode());
  }
  if (keyspaces_unsaved_ || !unsaved_counts_.empty()) {
    for (const KeyspaceId keyspace : keyspaces_) saved_counts_.push_back(counts(keyspace));
  }
  if (std::exchange(keyspaces_unsaved_, false)) {
    rows.emplace_back(SystemRowKey(SystemTag::kDatabases),
                      DatabasesRow{.keyspaces = {keyspaces_.begin(), keyspaces_.end()}}.Encode());
  }
  for (const KeyspaceId keyspace : std::exchange(unsaved_counts_, {})) {
    const std::string row_key = SystemRowKey(SystemTag::kCounts, keyspace);
    const KeyCounts total = counts(keyspace);
    rows.push_back(total.keys == 0 ? Row::Absent(row_key) : Row(row_key, total.Encode()));
  }
}

void Catalog::MarkLogged() {
  if (!saved_counts_.empty()) logged_counts_.swap(saved_counts_);
  saved_counts_.clear();
}

}  // namespace scoria
