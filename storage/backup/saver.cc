#include "storage/backup/saver.h"

#include "base/errors.h"
#include "base/log.h"
#include "base/text.h"

namespace scoria {
namespace {

constexpr const char* kCheckpointName = "save";

}  // namespace

Saver::Saver(Store& store, Checkpoints& checkpoints)
    : store_(store), checkpoints_(checkpoints), status_{.last_save_s = store.opened_ms() / 1000} {}

void Saver::Save() {
  const int64_t started_us = SteadyUs();
  const uint64_t transactions = store_.log().totals().transactions;
  try {
    checkpoints_.Replace(kCheckpointName);
  } catch (const StorageError&) {
    const std::lock_guard lock(mutex_);
    status_.last_succeeded = false;
    throw;
  }
  Log(LogLevel::kNotice, "Saved a checkpoint in {}", Quote(checkpoints_.PathOf(kCheckpointName)));
  const std::lock_guard lock(mutex_);
  status_.last_succeeded = true;
  status_.last_save_s = store_.clock().NowMs() / 1000;
  status_.last_duration_s = (SteadyUs() - started_us) / 1'000'000;
  status_.transactions_at_last_save = transactions;
  ++status_.saves;
}

bool Saver::SaveInBackground(bool or_schedule) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(status_.in_progress, true)) {
    scheduled_ |= or_schedule;
    return false;
  }
  thread_ = std::jthread([this] { RunInBackground(); });
  return true;
}

void Saver::RunInBackground() {
  for (bool again = true; again;) {
    try {
      Save();
    } catch (const StorageError& error) {
      Log(LogLevel::kWarning, "The background save failed: {}", error.what());
    }
    const std::lock_guard lock(mutex_);
    again = status_.in_progress = std::exchange(scheduled_, false);
  }
}

Saver::Status Saver::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

}  // namespace scoria
