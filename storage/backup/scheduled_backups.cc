#include "storage/backup/scheduled_backups.h"

#include <algorithm>

#include "base/log.h"
#include "base/system.h"
#include "base/text.h"
#include "storage/backup/jobs.h"
#include "storage/backup/location.h"
#include "storage/backup/policy.h"
#include "storage/backup/s3_store.h"
#include "storage/backup/schedule.h"
#include "storage/engine/store.h"
#include "storage/log/journal.h"
#include "storage/maintenance/checkpoints.h"

namespace scoria {
namespace {

constexpr int64_t kRetryMs = 10 * 60'000;
constexpr int64_t kLookIntoBucketMs = 20'000;  // Each request is paid for. A folder is looked into at every step.
constexpr int64_t kClockSkewMs = 60'000;       // Between the servers that share a repository.

// A wait ends if the clock is set back, or a clock that was once a year ahead would hold everything up for that year.
bool IsWithin(std::optional<int64_t> since_ms, int64_t span_ms, int64_t now_ms) {
  return since_ms && now_ms >= *since_ms && now_ms - *since_ms < span_ms;
}

}  // namespace

void ScheduledBackups::Step(const BackupPolicy& policy, std::optional<uint64_t> needed_from) {
  // A replica before its first sync holds nothing of the store that the repository is for.
  if (policy.directory.empty() || (store_.role() == Role::kMirror && store_.journal().history().eras.empty())) return;
  const TransferOptions transfer{.bytes_per_second = static_cast<uint64_t>(policy.bytes_per_second),
                                 .at_once = std::clamp<int>(policy.memory_bytes / 16 / kS3PartBytes, 1, 4),
                                 .cancelled = [this] { return cancelled_.load(); }};
  const RepositoryOptions options{policy.directory, policy.key_file, transfer};
  // The archive asks only once it has reached the repository again, so there is no more reason to wait.
  if (std::exchange(needed_from_, needed_from) != needed_from) failed_at_ms_.reset();
  LookNowAndThen(options);
  if (IsWithin(failed_at_ms_, kRetryMs, store_.clock().NowMs()) || !IsDue(policy)) return;

  Update([](Status& status) { status.in_progress = true; });
  try {
    BackUpIfStillDue(policy, options);
  } catch (const std::exception& error) {
    Log(LogLevel::kWarning, "The backup to {} failed: {}", Quote(policy.directory), error.what());
    failed_at_ms_ = store_.clock().NowMs();
    Update([&](Status& status) { status.outcome = Outcome::kFailed, status.error = error.what(); });
  }
  Update([](Status& status) { status.in_progress = false; });
}

void ScheduledBackups::LookNowAndThen(const RepositoryOptions& options) try {
  const int64_t now_ms = store_.clock().NowMs();
  if (ParseS3Location(options.location) && IsWithin(looked_at_ms_, kLookIntoBucketMs, now_ms)) return;
  looked_at_ms_ = now_ms;
  RepositoryOptions once = options;
  once.transfer.attempts = 1;
  Look(Repository(once, Repository::Access::kLook));
} catch (const std::exception& error) {
  Log(LogLevel::kDebug, "Cannot look for backups: {}", error.what());  // A backup that is due will say so aloud.
}

void ScheduledBackups::Look(const Repository& repository) {
  const std::vector<BackupId> ids = repository.Ids();
  const BackupId newest_id = ids.empty() ? 0 : ids.back();
  if (newest_id == newest_id_seen_) return;
  const std::vector<std::string> own = checkpoints_.store_ids().All();
  Status found{.in_progress = status().in_progress};
  repository.ForEachManifest([&](BackupId id, const BackupManifest& manifest) {
    if (manifest.store_id.empty() || std::ranges::find(own, manifest.store_id) != own.end()) {
      found = {found.in_progress, Outcome::kOk, "", id, manifest.time_ms, manifest.bytes(), manifest.position};
    }
    return false;
  });
  newest_id_seen_ = newest_id;
  failed_at_ms_.reset();
  Update([&](Status& status) { status = found; });
}

bool ScheduledBackups::IsDue(const BackupPolicy& policy) const {
  const Status newest = status();
  const auto& [era, offset] = newest.position;
  const Journal& journal = store_.journal();
  const bool is_needed = needed_from_ && *needed_from_ <= journal.end();  // Or it is of a history that has gone.
  if (is_needed && (offset < *needed_from_ || !journal.history().Extends(era, offset, journal.end()))) return true;
  if (policy.schedule.empty()) return false;
  // Nobody knows how old a backup is whose time lies in the future.
  const int64_t now_ms = store_.clock().NowMs();
  return newest.time_ms > now_ms + kClockSkewMs || Schedule(policy.schedule).NextAfter(newest.time_ms) <= now_ms;
}

void ScheduledBackups::BackUpIfStillDue(const BackupPolicy& policy, const RepositoryOptions& options) {
  Repository repository(options, Repository::Access::kWrite);
  Look(repository);
  if (!IsDue(policy)) return;
  LowerThreadPriority();
  const TemporaryCheckpoint checkpoint(checkpoints_);
  const BackupRequest request{checkpoint.path(), store_.clock().NowUs(), static_cast<uint64_t>(policy.keep)};
  const BackupResult result = BackUp(repository, request, [this](auto...) {
    if (cancelled_) throw Stopped();
  });
  Log(LogLevel::kNotice, "Made backup {} in {}: {} bytes, of which {} were new", result.id, Quote(policy.directory),
      result.bytes, result.copied_bytes);
  if (!result.unpruned.empty()) {
    Log(LogLevel::kWarning, "Cannot remove old backups from {}: {}", Quote(policy.directory), result.unpruned);
  }
  Look(repository);
}

void ScheduledBackups::Update(absl::FunctionRef<void(Status&)> change) {
  const MutexLock lock(mutex_);
  change(status_);
}

ScheduledBackups::Status ScheduledBackups::status() const {
  const MutexLock lock(mutex_);
  return status_;
}

}  // namespace scoria
