#include "storage/engine/catalog.h"

#include <fmt/core.h>

#include "storage/disk/disk.h"
#include "storage/errors.h"
#include "storage/random.h"

namespace scoria {
namespace {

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

Catalog::Catalog(Disk& disk, DbIndex databases) : format_(OpenFormat(disk)), keyspaces_(databases) {
  const auto progress = Load<ProgressRow>(disk, SystemRowKey(SystemTag::kProgress));
  group_at_opening_ = progress.group;
  next_id_ = progress.next_id;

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

void Catalog::Save(GroupId group, std::vector<Row>& rows) {
  rows.emplace_back(SystemRowKey(SystemTag::kProgress), ProgressRow{.group = group, .next_id = next_id_}.Encode());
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
