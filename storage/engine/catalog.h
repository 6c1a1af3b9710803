#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "storage/engine/catalog_change.h"
#include "storage/log/effects.h"
#include "storage/rocks/row.h"

namespace scoria {

class Disk;

// The few facts about the whole store that live in memory: which keyspace each database is, how many keys each holds,
// the next free id, and the history. They are saved with the very commit group that changes them (invariant I6).
class Catalog {
 public:
  // Loads it, or sets up an empty directory. Throws for a newer format, or too few `databases`.
  Catalog(Disk& disk, DbIndex databases);

  // These are thread-safe.
  DbIndex databases() const { return keyspaces_.size(); }
  KeyspaceId keyspace(DbIndex db) const { return keyspaces_[db]; }
  std::optional<DbIndex> DatabaseOf(KeyspaceId keyspace) const;  // Nothing if it has been flushed.
  uint64_t member_hash_seed() const { return format_.member_hash_seed; }
  const ProgressRow& progress_at_opening() const { return progress_at_opening_; }
  uint64_t next_id() const { return next_id_; }
  uint64_t NewId() { return next_id_++; }
  ObjectId NewLocalId() { return next_local_id_++; }

  // The committer serialises these.
  KeyCounts counts(KeyspaceId keyspace) const;
  void Apply(const CatalogChange& change);
  // Takes on what a primary's rows say of its own catalog. Throws CorruptData, having changed nothing.
  void Absorb(std::span<const Row> rows, uint64_t next_id);
  // Takes on all of another.
  void Become(const Catalog& other);
  const HistoryRow& history() const { return history_; }
  void BeginEra();  // With the next Save.
  void EndHistory();
  // Appends the rows that record what has changed since the last call, for a group whose record starts at `offset`.
  void Save(uint64_t offset, std::vector<Row>& rows);
  // Notes that the rows of the last Save are in the log.
  void MarkLogged();
  KeyCounts logged_counts(DbIndex db) const { return logged_counts_[db]; }

 private:
  FormatRow format_;
  ProgressRow progress_at_opening_;
  std::atomic<uint64_t> next_id_;
  std::atomic<ObjectId> next_local_id_;
  HistoryRow history_;
  bool history_unsaved_ = false;
  std::vector<std::atomic<KeyspaceId>> keyspaces_;
  std::map<KeyspaceId, KeyCounts> counts_;  // Has an entry for exactly the keyspaces in use.
  bool keyspaces_unsaved_ = true;
  std::set<KeyspaceId> unsaved_counts_;
  std::vector<KeyCounts> saved_counts_;  // Both by database.
  std::vector<KeyCounts> logged_counts_;
};

}  // namespace scoria
