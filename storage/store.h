#pragma once

#include <atomic>
#include <optional>
#include <span>
#include <string>

#include "storage/clock.h"
#include "storage/data_directory.h"
#include "storage/disk/disk.h"
#include "storage/engine/committer.h"
#include "storage/engine/hot_tier.h"
#include "storage/engine/key_locks.h"

namespace scoria {

// What can change while a store is open.
struct StoreTuning {
  MemoryBudget memory;
  std::optional<uint64_t> hot_tier_bytes;  // Instead of the budget's share.
  SyncPolicy sync = SyncPolicy::kEverySecond;
};

// What tests replace.
struct StoreEnvironment {
  const Clock* clock = &Clock::System();
  rocksdb::Env* files = nullptr;
  Committer::FailureHandler on_log_failure;  // If empty, the process stops.
};

struct StoreOptions {
  std::string directory;
  DbIndex databases = 16;
  StoreTuning tuning;
  StoreEnvironment environment;
};

// An open data directory, and the machinery that transactions share. Thread-safe.
class Store {
 public:
  // Throws StorageError, with a message that names the directory.
  explicit Store(const StoreOptions& options);

  void Tune(const StoreTuning& tuning);

  // Reads those of the keys' rows that are not in memory into the block cache, together. Takes no locks.
  // Returns how many of them cost a read of a file, counting a block as one.
  uint64_t Prefetch(DbIndex db, std::span<const std::string> keys);

  // The same one level up: has the processor fetch those of the rows that are in the hot tier.
  void Warm(DbIndex db, std::span<const std::string_view> keys);

  const Clock& clock() const { return clock_; }
  int64_t opened_ms() const { return opened_ms_; }
  const DataDirectory& directory() const { return directory_; }
  Disk& disk() { return disk_; }
  Catalog& catalog() { return catalog_; }
  Committer& committer() { return committer_; }
  HotTier& hot_tier() { return hot_tier_; }
  KeyLocks& locks() { return locks_; }

  // As the SpaceMonitor last found it.
  Room room() const { return room_; }
  void set_room(Room room) { room_ = room; }
  // Writers hold off while the committer, or eviction, is far behind them.
  bool congested() const { return committer_.congested() || eviction_behind_; }
  void set_eviction_behind(bool behind) { eviction_behind_ = behind; }

 private:
  void BuryUnfinishedObjects();

  const Clock& clock_;
  const int64_t opened_ms_;
  DataDirectory directory_;
  Disk disk_;
  Catalog catalog_;
  Committer committer_;
  HotTier hot_tier_;
  KeyLocks locks_;
  std::atomic<Room> room_ = Room::kEnough;
  std::atomic<bool> eviction_behind_ = false;
};

}  // namespace scoria
