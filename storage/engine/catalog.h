#pragma once

#include <array>
#include <atomic>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "base/mutex.h"
#include "storage/engine/catalog_change.h"
#include "storage/log/effects.h"
#include "storage/rocks/row.h"

namespace scoria {

class Disk;

// The few facts about the whole store that live in memory: which keyspace each database is, how many keys each holds,
// which slots it owns, and the next free id. They are saved with the very commit group that changes them (invariant
// I6). Thread-safe.
class Catalog {
 public:
  explicit Catalog(DbIndex databases);

  // Reads it from the disk, or sets up an empty one. Throws for a newer format, or too few databases.
  void Load(Disk& disk);

  DbIndex databases() const { return keyspaces_.size(); }
  KeyspaceId keyspace(DbIndex db) const { return keyspaces_[db]; }
  // The last group to flush or swap a database. Read it after `keyspace`, whose answer depends on it.
  GroupId remapped_in() const { return remapped_in_; }
  std::optional<DbIndex> DatabaseOf(KeyspaceId keyspace) const;  // Nothing if it has been flushed.
  uint64_t member_hash_seed() const { return member_hash_seed_; }
  uint64_t next_id() const { return next_id_; }
  uint64_t NewId() { return next_id_++; }
  ObjectId NewLocalId() { return next_local_id_++; }

  // The slots change only under the gate. A key of any other slot is a *stray*, which no command sees or counts.
  SlotsRow slots() const;
  bool Owns(Slot slot) const { return !is_foreign_[slot].load(std::memory_order_relaxed); }
  bool IsStray(std::string_view key) const { return is_partial_ && !Owns(SlotOf(key)); }

  // As of the last commit.
  KeyCounts Counts(DbIndex db) const;
  KeyCounts CountsOfKeyspace(KeyspaceId keyspace) const;
  // As of the last group to be logged, and so fit to be shown without waiting.
  KeyCounts LoggedCounts(DbIndex db) const;

  // ---- Alongside a commit to `group`. ----

  void Apply(const CatalogChange& change, GroupId group);
  // Takes on what a primary's rows say of its own catalog. Throws CorruptData, having changed nothing.
  void Absorb(std::span<const Row> rows, uint64_t next_id, GroupId group);

  // ---- For the committer's hooks. ----

  // Appends the rows that record what has changed since the last call.
  void Save(std::vector<Row>& rows);
  // Notes that those rows are in the log.
  void MarkLogged();

 private:
  KeyCounts CountsOf(KeyspaceId keyspace) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Remap(std::span<const KeyspaceId> keyspaces, GroupId group) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void SetSlots(const SlotsRow& slots) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  std::atomic<uint64_t> member_hash_seed_ = 0;
  std::atomic<uint64_t> next_id_ = 0;
  std::atomic<ObjectId> next_local_id_;
  std::vector<std::atomic<KeyspaceId>> keyspaces_;  // Changed only under the mutex.
  std::atomic<GroupId> remapped_in_ = 0;
  std::atomic<bool> is_partial_ = false;
  std::array<std::atomic<bool>, kSlots> is_foreign_{};

  mutable Mutex mutex_;
  SlotsRow slots_ ABSL_GUARDED_BY(mutex_);
  std::map<KeyspaceId, KeyCounts> counts_ ABSL_GUARDED_BY(mutex_);  // Has an entry for exactly the keyspaces in use.
  bool keyspaces_unsaved_ ABSL_GUARDED_BY(mutex_) = false;
  std::set<KeyspaceId> unsaved_counts_ ABSL_GUARDED_BY(mutex_);
  std::vector<KeyCounts> saved_counts_ ABSL_GUARDED_BY(mutex_);  // Both by database.
  std::vector<KeyCounts> logged_counts_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace scoria
