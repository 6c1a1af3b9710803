#include "storage/backup/saver.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <filesystem>

#include "base/errors.h"
#include "base/log.h"
#include "base/system.h"
#include "base/text.h"
#include "storage/engine/engine.h"
#include "storage/engine/store.h"
#include "storage/maintenance/checkpoints.h"
#include "storage/rdb/files.h"

namespace scoria {
namespace {

constexpr const char* kCheckpointName = "save";
constexpr int64_t kRestPerUnitOfWork = 9;
constexpr int64_t kSaveRetryMs = 5000;
constexpr uint64_t kMostBytesUnmeasured = 64 << 20;

// Lets the file take only space that the data would not miss. What is free counts towards the data's default limit, so
// taking more would have the server evict keys or refuse writes for the sake of a copy.
class RoomGuard {
 public:
  explicit RoomGuard(const Volume& volume) : volume_(volume) {}

  void operator()(uint64_t bytes) {
    if (bytes > allowance_) {
      VolumeUsage usage = volume_.Measure();
      allowance_ = std::max(bytes, std::min(usage.free / 64, kMostBytesUnmeasured));
      usage.free -= std::min(usage.free, allowance_);
      if (usage.used >= usage.budget().default_limit()) throw OutOfSpace("the disk has no room for it beside the data");
    }
    allowance_ -= bytes;
  }

 private:
  const Volume& volume_;
  uint64_t allowance_ = 0;
};

}  // namespace

Saver::Saver(Store& store, Checkpoints& checkpoints, std::function<BackupPolicy()> policy)
    : store_(store),
      checkpoints_(checkpoints),
      policy_(std::move(policy)),
      status_{.last_save_s = store.opened_ms() / 1000} {
  std::error_code ignored;
  std::filesystem::remove(rdb::UnfinishedPathOf(PathFor(policy_())), ignored);
}

std::string Saver::PathFor(const BackupPolicy& policy) const {
  return store_.directory().path() + '/' + policy.rdb_file;
}

void Saver::Save() {
  MutexLock lock(mutex_);
  while (status_.in_progress) finished_.Wait(mutex_);
  status_.in_progress = true;
  lock.Unlock();
  const absl::Cleanup finish = [this] { Finish(); };
  Run(Cause::kCommand);
}

bool Saver::SaveInBackground(bool or_schedule) {
  const MutexLock lock(mutex_);
  if (status_.in_progress) {
    scheduled_ |= or_schedule;
    return false;
  }
  Start(Cause::kCommand);
  return true;
}

void Saver::SaveIfDue() {
  const BackupPolicy policy = policy_();
  std::error_code ignored;
  const bool has_file = std::filesystem::is_regular_file(PathFor(policy), ignored);
  const MutexLock lock(mutex_);
  if (!status_.in_progress && has_file && IsDue(policy)) Start(Cause::kRule);
}

bool Saver::IsDue(const BackupPolicy& policy) const {
  const int64_t now_ms = store_.clock().NowMs();
  const int64_t rest_ms = std::max(kRestPerUnitOfWork * worked_ms_, status_.last_succeeded ? 0 : kSaveRetryMs);
  if (now_ms >= ended_ms_ && now_ms - ended_ms_ < rest_ms) return false;
  // Nothing says that the file had the last writes of the run before this one.
  const int64_t changes = store_.log().totals().transactions - saved_transactions_ + (status_.saves == 0);
  const int64_t age_s = std::abs(now_ms / 1000 - status_.last_save_s);  // The clock may have been set back.
  return std::ranges::any_of(policy.save_rules,
                             [&](const SaveRule& rule) { return age_s >= rule.seconds && changes >= rule.changes; });
}

void Saver::Start(Cause cause) {
  status_.in_progress = true;
  scheduled_ = false;
  started_us_ = SteadyUs();
  threads_.Start("saver", [this, cause](const std::stop_token& /*stop*/) {
    LowerThreadPriority();
    try {
      Run(cause);
    } catch (const StorageError& error) {
      Log(LogLevel::kWarning, "The background save failed: {}", error.what());
    }
    Finish();
  });
}

void Saver::Finish() {
  const MutexLock lock(mutex_);
  status_.in_progress = false;
  if (scheduled_) Start(Cause::kCommand);
  finished_.NotifyAll();
}

void Saver::Run(Cause cause) {
  const int64_t started_us = started_us_ = SteadyUs();
  const uint64_t transactions = store_.log().totals().transactions;
  const std::string path = PathFor(policy_());
  std::string failure;
  try {
    if (cause == Cause::kCommand) checkpoints_.Replace(kCheckpointName);
    WriteFile(path);
  } catch (const std::exception& error) {
    failure = fmt::format("cannot save {}: {}", Quote(path), error.what());
  }
  const MutexLock lock(mutex_);
  worked_ms_ = (SteadyUs() - started_us) / 1000;
  ended_ms_ = store_.clock().NowMs();
  status_.last_duration_s = worked_ms_ / 1000;
  status_.last_succeeded = failure.empty();
  if (!failure.empty()) throw StorageError(failure);
  status_.last_save_s = ended_ms_ / 1000;
  saved_transactions_ = transactions;
  ++status_.saves;
}

// Opening a checkpoint changes it, so this takes one of its own.
void Saver::WriteFile(const std::string& path) {
  RoomGuard guard(store_.engine().disk.volume());
  guard(1);
  const Store::SecondBudget budget(store_);
  const TemporaryCheckpoint checkpoint(checkpoints_);
  const StoreOptions options = budget.OptionsFor(checkpoint.path(), Role::kMirror);
  Store copy(options);
  const auto stop_if_cancelled = [this](auto...) {
    if (cancelled_) throw Stopped();
  };
  const rdb::Exported exported = rdb::Export(copy, {.memory = {2 * options.tuning.memory.total}}, path,
                                             {.progress = stop_if_cancelled, .before_write = guard});
  Log(LogLevel::kNotice, "Saved {} keys in {}: {}", exported.keys, Quote(path), exported.DescribeVersion());
}

Saver::Status Saver::status() const {
  const MutexLock lock(mutex_);
  Status status = status_;
  status.changes = store_.log().totals().transactions - saved_transactions_;
  if (status.in_progress) status.current_duration_s = (SteadyUs() - started_us_) / 1'000'000;
  return status;
}

}  // namespace scoria
