#include "storage/backup/scheduled_backups.h"

#include "base/log.h"
#include "base/text.h"
#include "storage/backup/policy.h"
#include "storage/backup/repository.h"
#include "storage/backup/schedule.h"
#include "storage/maintenance/checkpoints.h"

namespace scoria {
namespace {

constexpr int64_t kRetryMs = 10 * 60'000;
constexpr const char* kCheckpointName = ".backup";  // Out of any client's reach.

}  // namespace

void ScheduledBackups::Step(const BackupPolicy& policy) {
  if (!std::exchange(recalled_, true)) RecallNewest(policy);
  if (!IsDue(policy)) return;
  Status next = status();
  next.in_progress = true;
  SetStatus(next);
  try {
    BackUp(policy);
  } catch (const std::exception& error) {
    Log(LogLevel::kWarning, "The backup to {} failed: {}", Quote(policy.directory), error.what());
    retry_at_ms_ = clock_.NowMs() + kRetryMs;
    next.outcome = Outcome::kFailed;
    next.error = error.what();
    next.in_progress = false;
    SetStatus(next);
  }
  checkpoints_.Delete(kCheckpointName);
}

void ScheduledBackups::RecallNewest(const BackupPolicy& policy) try {
  checkpoints_.Delete(kCheckpointName);  // A crash may have left it.
  if (policy.directory.empty()) return;
  const Repository repository(policy.directory, Repository::Access::kList);
  const std::vector<BackupId> ids = repository.Ids();
  if (ids.empty()) return;
  const BackupManifest newest = repository.Manifest(ids.back());
  // One from the future, by a clock that was wrong, must not put off all the rest.
  SetStatus({.outcome = Outcome::kOk,
             .id = ids.back(),
             .time_ms = std::min(newest.time_ms, clock_.NowMs()),
             .bytes = newest.bytes()});
} catch (const std::runtime_error& error) {
  Log(LogLevel::kNotice, "Found no earlier backup: {}", error.what());
}

bool ScheduledBackups::IsDue(const BackupPolicy& policy) {
  const int64_t now_ms = clock_.NowMs();
  if (policy.directory.empty() || policy.schedule.empty() || now_ms < retry_at_ms_) return false;
  return Schedule(policy.schedule).NextAfter(status().time_ms) <= now_ms;
}

void ScheduledBackups::BackUp(const BackupPolicy& policy) {
  Repository repository(policy.directory, Repository::Access::kWrite);
  const int64_t time_ms = clock_.NowMs();
  checkpoints_.Replace(kCheckpointName);
  const auto added = repository.Add(checkpoints_.PathOf(kCheckpointName), time_ms, [this](auto...) {
    if (cancelled_) throw Stopped();
  });
  Log(LogLevel::kNotice, "Made backup {} in {}: {} bytes, of which {} were new", added.id, Quote(policy.directory),
      added.bytes, added.copied_bytes);
  try {
    repository.Prune(policy.keep);
  } catch (const std::runtime_error& error) {
    Log(LogLevel::kWarning, "Cannot remove old backups from {}: {}", Quote(policy.directory), error.what());
  }
  SetStatus({.outcome = Outcome::kOk, .id = added.id, .time_ms = time_ms, .bytes = added.bytes});
}

void ScheduledBackups::SetStatus(Status status) {
  const std::lock_guard lock(mutex_);
  status_ = std::move(status);
}

ScheduledBackups::Status ScheduledBackups::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

}  // namespace scoria
