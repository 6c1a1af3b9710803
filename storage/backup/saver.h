#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

#include "base/mutex.h"
#include "base/thread_group.h"
#include "storage/backup/policy.h"

namespace scoria {

class Checkpoints;
class Store;

// Writes the RDB file that Redis's backup jobs copy. Nothing of Scoria's depends on that file. Thread-safe.
class Saver {
 public:
  struct Status {
    bool in_progress = false;
    bool last_succeeded = true;
    int64_t last_save_s = 0;  // When the file was last replaced. At first, when the server started.
    int64_t last_duration_s = -1;
    int64_t current_duration_s = -1;
    uint64_t saves = 0;
    uint64_t changes = 0;  // Since the last save.
  };

  Saver(Store& store, Checkpoints& checkpoints, std::function<BackupPolicy()> policy);
  ~Saver() { Cancel(); }

  // SAVE and BGSAVE, which also replace the checkpoint named "save". The first waits for a save that is running, and
  // throws StorageError.
  void Save();
  // Returns false if one is running already, and then has another follow it if `or_schedule` is set.
  bool SaveInBackground(bool or_schedule);
  // Brings the file up to date, if it exists and a rule says so. Those saves take at most a tenth of the time.
  void SaveIfDue();
  void Cancel() { cancelled_ = true; }  // Makes a save fail soon, now and from now on.

  Status status() const;

 private:
  enum class Cause { kCommand, kRule };

  bool IsDue(const BackupPolicy& policy) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Start(Cause cause) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Run(Cause cause);
  void Finish();
  void WriteFile(const std::string& path);
  std::string PathFor(const BackupPolicy& policy) const;

  Store& store_;
  Checkpoints& checkpoints_;
  const std::function<BackupPolicy()> policy_;
  std::atomic<bool> cancelled_ = false;
  std::atomic<int64_t> started_us_ = 0;  // By the steady clock.

  mutable Mutex mutex_;
  Condition finished_;
  Status status_ ABSL_GUARDED_BY(mutex_);
  bool scheduled_ ABSL_GUARDED_BY(mutex_) = false;
  uint64_t saved_transactions_ ABSL_GUARDED_BY(mutex_) = 0;
  int64_t worked_ms_ ABSL_GUARDED_BY(mutex_) = 0;  // Both are of the last attempt.
  int64_t ended_ms_ ABSL_GUARDED_BY(mutex_) = 0;
  ThreadGroup threads_;
};

}  // namespace scoria
