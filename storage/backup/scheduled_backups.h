#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>

namespace scoria {

class Checkpoints;
class Clock;
struct BackupPolicy;

// Backs the store up whenever the schedule has come round since the newest backup in the repository. That one rule also
// makes up for a run that was missed, and gives an empty repository its first backup at once.
class ScheduledBackups {
 public:
  enum class Outcome { kNone, kOk, kFailed };

  struct Status {
    bool in_progress = false;
    Outcome outcome = Outcome::kNone;  // Of the last attempt.
    std::string error;                 // Why it failed.
    // These are of the last backup that succeeded.
    uint64_t id = 0;
    int64_t time_ms = 0;
    uint64_t bytes = 0;
  };

  ScheduledBackups(const Clock& clock, Checkpoints& checkpoints) : clock_(clock), checkpoints_(checkpoints) {}

  // Takes a backup if one is due. A failure is logged, and tried again in ten minutes. For one thread only.
  void Step(const BackupPolicy& policy);

  // These are thread-safe.
  void Cancel() { cancelled_ = true; }  // Makes Step return soon, now and from now on.
  Status status() const;

 private:
  void RecallNewest(const BackupPolicy& policy);
  bool IsDue(const BackupPolicy& policy);
  void BackUp(const BackupPolicy& policy);
  void SetStatus(Status status);

  const Clock& clock_;
  Checkpoints& checkpoints_;
  bool recalled_ = false;
  int64_t retry_at_ms_ = 0;
  std::atomic<bool> cancelled_ = false;
  mutable std::mutex mutex_;
  Status status_;  // Only the thread of Step changes it.
};

}  // namespace scoria
