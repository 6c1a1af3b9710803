#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "storage/effects.h"
#include "storage/engine/catalog_change.h"
#include "storage/row.h"

namespace scoria {

class Disk;

// The few facts about the whole store that live in memory: which keyspace each database is, how many keys each holds,
// and the next free id. They are saved with the very commit group that changes them (invariant I6).
class Catalog {
 public:
  // Loads it, or sets up an empty directory. Throws for a newer format, or too few `databases`.
  Catalog(Disk& disk, DbIndex databases);

  // These are thread-safe.
  DbIndex databases() const { return keyspaces_.size(); }
  KeyspaceId keyspace(DbIndex db) const { return keyspaces_[db]; }
  std::optional<DbIndex> DatabaseOf(KeyspaceId keyspace) const;  // Nothing if it has been flushed.
  uint64_t member_hash_seed() const { return format_.member_hash_seed; }
  GroupId group_at_opening() const { return group_at_opening_; }
  uint64_t NewId() { return next_id_++; }

  // The committer serialises these.
  KeyCounts counts(KeyspaceId keyspace) const;
  void Apply(const CatalogChange& change);
  // Appends the rows that record everything applied so far, as of `group`.
  void Save(GroupId group, std::vector<Row>& rows);
  // Notes that the rows of the last Save are in the log.
  void MarkLogged();
  KeyCounts logged_counts(DbIndex db) const { return logged_counts_[db]; }

 private:
  FormatRow format_;
  GroupId group_at_opening_ = 0;
  std::atomic<uint64_t> next_id_;
  std::vector<std::atomic<KeyspaceId>> keyspaces_;
  std::map<KeyspaceId, KeyCounts> counts_;  // Has an entry for exactly the keyspaces in use.
  bool keyspaces_unsaved_ = true;
  std::set<KeyspaceId> unsaved_counts_;
  std::vector<KeyCounts> saved_counts_;  // Both by database.
  std::vector<KeyCounts> logged_counts_;
};

}  // namespace scoria
