#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include "base/mutex.h"
#include "encoding/backup_manifest.h"

namespace scoria {

class Checkpoints;
class Repository;
class Store;
struct BackupPolicy;
struct RepositoryOptions;

// Backs the store up whenever the schedule has come round since the newest backup in the repository, whoever made that.
// This one rule also makes up for a run that was missed, gives an empty repository its first backup at once, and has
// only one of several replicas take each night's.
class ScheduledBackups {
 public:
  enum class Outcome { kNone, kOk, kFailed };

  struct Status {
    bool in_progress = false;
    Outcome outcome = Outcome::kNone;  // Of the last attempt.
    std::string error;                 // Why it failed.
    // These are of the newest backup.
    uint64_t id = 0;
    int64_t time_ms = 0;
    uint64_t bytes = 0;
    HistoryPosition position;
  };

  ScheduledBackups(Store& store, Checkpoints& checkpoints) : store_(store), checkpoints_(checkpoints) {}

  // Takes a backup if one is due, or if `needed_from` is set and there is none from that offset of the history on. A
  // failure is logged, and tried again in ten minutes. For one thread only.
  void Step(const BackupPolicy& policy, std::optional<uint64_t> needed_from);

  // These are thread-safe.
  void Cancel() { cancelled_ = true; }  // Makes Step return soon, now and from now on.
  Status status() const;

 private:
  void LookNowAndThen(const RepositoryOptions& options);
  void Look(const Repository& repository);
  bool IsDue(const BackupPolicy& policy) const;
  void BackUpIfStillDue(const BackupPolicy& policy, const RepositoryOptions& options);
  void Update(absl::FunctionRef<void(Status&)> change);

  Store& store_;
  Checkpoints& checkpoints_;
  std::optional<int64_t> looked_at_ms_;
  std::optional<int64_t> failed_at_ms_;
  uint64_t newest_id_seen_ = 0;
  std::optional<uint64_t> needed_from_;
  std::atomic<bool> cancelled_ = false;
  mutable Mutex mutex_;
  Status status_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace scoria
