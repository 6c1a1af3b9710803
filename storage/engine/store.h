#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/clock.h"
#include "base/progress.h"
#include "storage/engine/headroom.h"
#include "storage/engine/role.h"
#include "storage/log/backlog.h"
#include "storage/log/commit_log.h"
#include "storage/log/durability.h"
#include "storage/log/effects.h"
#include "storage/rocks/budget.h"
#include "storage/rocks/data_directory.h"

namespace rocksdb {
class Env;
}

namespace scoria {

class CommandStream;
class Engine;
class Journal;
class KeyLocks;
class Transaction;

// What can change while a store is open.
struct StoreTuning {
  MemoryBudget memory;
  std::optional<uint64_t> hot_tier_bytes;  // Instead of the budget's share.
  SyncPolicy sync = SyncPolicy::kEverySecond;
  BacklogLimit backlog;
};

// What a store needs from outside. Tests replace it.
struct StoreEnvironment {
  const Clock* clock = &Clock::System();
  rocksdb::Env* files = nullptr;
  LogFailureHandler on_log_failure;    // If empty, the process stops.
  Progress progress = IgnoreProgress;  // Of the replay of the log, in bytes. If it throws Stopped, nothing is lost.
};

struct StoreOptions {
  std::string directory;
  DbIndex databases = 16;
  Role role = Role::kPrimary;
  StoreTuning tuning;
  StoreEnvironment environment;
};

struct CacheReport {
  uint64_t hot_tier_bytes = 0;
  uint64_t block_cache_bytes = 0;
  // The blocks that reads of single rows have needed. Scans and compactions are left out.
  uint64_t block_hits = 0;
  uint64_t block_misses = 0;
  uint64_t tombstones_skipped = 0;  // By scans.
};

// An open data directory. Its keys are read and written through a Transaction. Thread-safe.
class Store {
 public:
  // Throws StorageError, with a message that names the directory.
  explicit Store(const StoreOptions& options);
  ~Store();

  static std::string EngineVersion();

  void Tune(const StoreTuning& tuning);
  void ScaleCaches(uint64_t scale);  // See MemoryBudget.
  void TrimCaches();                 // See HotTier::Trim.
  // Call it before waiting for the threads that use the store to end. See Committer::StopWaitingForSpace.
  void PrepareToClose();

  // Half of the memory budget, for a second store to open with. One is out at a time; the next waits.
  class SecondBudget {
   public:
    explicit SecondBudget(Store& store);
    ~SecondBudget();
    // If its log fails, whoever waits for that log is told, and the process goes on.
    StoreOptions OptionsFor(std::string directory, Role role) const;

   private:
    Store& store_;
  };

  // ---- Replication. Each change is made under the gate, which `gate` holds, and has nothing left to commit. ----

  Role role() const { return role_; }
  bool is_replica() const { return role_ != Role::kPrimary; }
  void Assume(Role role, const Transaction& gate);
  // How far a replica of Redis has come. See Transaction::NoteUpstream.
  UpstreamRow ReadUpstream();
  // Makes a replica a mirror that stands nowhere in any history, and so can only be given a full sync.
  void ForgetPosition(const Transaction& gate);
  // Replaces a mirror's rows with those of another data directory, which is closed, and lies within this one. Cursors
  // over the old rows throw Superseded. The reclaimer must be suspended.
  void ReplaceRowsWith(const std::string& directory, const Transaction& gate);

  // ---- Reading ahead of a transaction. These take no locks, and are only hints. ----

  // Adds the key's row to `row_keys`, unless it is in the hot tier.
  void NoteIfCold(DbIndex db, std::string_view key, std::vector<std::string>& row_keys);
  // Brings rows into the hot tier, with all their disk reads in flight at once. Returns about how many needed one.
  uint64_t Fetch(std::vector<std::string> row_keys);

  // As FUNCTION has left them, without a lock.
  LibrariesRow ReadLibraries();
  // Turns the log into table files.
  void FlushMemtables();

  // These never wait for the disk.
  DbIndex databases() const;
  SlotsRow slots() const;
  bool Owns(Slot slot) const;
  KeyCounts LoggedCounts(DbIndex db) const;
  CacheReport caches() const;
  const Clock& clock() const { return clock_; }
  int64_t opened_ms() const { return opened_ms_; }
  const DataDirectory& directory() const { return directory_; }
  Headroom& headroom() { return headroom_; }
  CommitLog& log() { return log_; }
  Journal& journal();
  CommandStream& commands();
  KeyLocks& locks();

  // Only for storage/, and for putting its parts together: tools/lint keeps the header from everybody else.
  Engine& engine() { return *engine_; }

 private:
  void Retune() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void ChangeRole(Role role);
  void DiscardUnfinishedObjects(ObjectId first);

  const Clock& clock_;
  const int64_t opened_ms_;
  DataDirectory directory_;
  const std::unique_ptr<Engine> engine_;
  CommitLog& log_;
  const uint64_t max_backlog_bytes_;
  Headroom headroom_;
  std::atomic<Role> role_ = Role::kMirror;

  Mutex mutex_;
  Condition budget_returned_;
  StoreTuning tuning_ ABSL_GUARDED_BY(mutex_);
  uint64_t cache_scale_ ABSL_GUARDED_BY(mutex_) = MemoryBudget::kFullScale;
  bool budget_is_shared_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace scoria
