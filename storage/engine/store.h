#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "base/clock.h"
#include "storage/engine/hot_tier.h"
#include "storage/engine/key_locks.h"
#include "storage/engine/role.h"
#include "storage/log/backlog.h"
#include "storage/log/committer.h"
#include "storage/rocks/data_directory.h"
#include "storage/rocks/disk.h"

namespace scoria {

// What can change while a store is open.
struct StoreTuning {
  MemoryBudget memory;
  std::optional<uint64_t> hot_tier_bytes;  // Instead of the budget's share.
  SyncPolicy sync = SyncPolicy::kEverySecond;
  BacklogLimit backlog;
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
  Role role = Role::kPrimary;
  StoreTuning tuning;
  StoreEnvironment environment;
};

// An open data directory, and the machinery that transactions share. Thread-safe.
class Store {
 public:
  // Throws StorageError, with a message that names the directory.
  explicit Store(const StoreOptions& options);

  void Tune(const StoreTuning& tuning);
  void ScaleCaches(uint64_t scale);  // See MemoryBudget.

  // Half of the memory budget, for a second store to open with. One is out at a time; the next waits.
  class Loan {
   public:
    explicit Loan(Store& store);
    ~Loan();
    StoreOptions OptionsFor(std::string directory, Role role) const;

   private:
    Store& store_;
    std::lock_guard<std::mutex> turn_;
  };

  // The caller of these two holds the gate.
  void Assume(Role role);
  // Exchanges a mirror's rows for those of another data directory, which is closed. The reclaimer must be suspended.
  void ExchangeRowsWith(const std::string& directory);

  Role role() const { return role_; }
  bool is_replica() const { return role_ != Role::kPrimary; }

  // Makes garbage of an object that was written in part.
  void Bury(ObjectId unfinished);

  // Calls Disk::Prefetch for those of the keys' rows that are not in the hot tier. Takes no locks.
  uint64_t Prefetch(DbIndex db, std::span<const std::string> keys);

  const Clock& clock() const { return clock_; }
  int64_t opened_ms() const { return opened_ms_; }
  const DataDirectory& directory() const { return directory_; }
  Disk& disk() { return disk_; }
  Catalog& catalog() { return catalog_; }
  Backlog& backlog() { return backlog_; }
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
  void Retune(absl::FunctionRef<void()> change);
  void BuryUnfinishedObjects(ObjectId first);

  const Clock& clock_;
  const int64_t opened_ms_;
  DataDirectory directory_;
  Disk disk_;
  const uint64_t max_backlog_bytes_;
  Catalog catalog_;
  Backlog backlog_;
  Committer committer_;
  HotTier hot_tier_;
  KeyLocks locks_;
  std::mutex loan_mutex_;
  std::mutex tuning_mutex_;
  StoreTuning tuning_;
  uint64_t cache_scale_ = MemoryBudget::kFullScale;
  bool on_loan_ = false;
  std::atomic<Role> role_ = Role::kMirror;
  std::atomic<Room> room_ = Room::kEnough;
  std::atomic<bool> eviction_behind_ = false;
};

}  // namespace scoria
