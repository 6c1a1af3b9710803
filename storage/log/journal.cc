#include "storage/log/journal.h"

#include <algorithm>

#include "base/random.h"
#include "storage/log/committer.h"

namespace scoria {
namespace {

constexpr size_t kMaxEras = 64;
constexpr size_t kEraIdDigits = 40;
// A record's time waits for a clock that has been set back a little. If the clock is further behind than this, it was
// the earlier time that was wrong, and waiting could take a year.
constexpr int64_t kClockFaultUs = 60'000'000;

}  // namespace

Journal::Journal(std::string folder, Committer& committer, const Clock& clock)
    : committer_(committer), clock_(clock), backlog_(std::move(folder)) {}

Journal::Subscription::Subscription(Journal& journal) : journal_(journal) {
  MutexLock lock(journal.mutex_);
  ++journal.subscriptions_;
  const bool must_begin = !journal.copying_ && !journal.recording_;
  lock.Unlock();
  if (must_begin) {
    journal.Change([&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(journal.mutex_) {
      if (!journal.copying_ && !journal.recording_) journal.BeginEra();
    });
  }
  journal.committer_.WaitUntilLogged(journal.committer_.committed());
}

Journal::Subscription::~Subscription() {
  const MutexLock lock(journal_.mutex_);
  --journal_.subscriptions_;
  journal_.wanted_at_us_ = SteadyUs();
}

void Journal::EndIfUnwantedFor(std::chrono::seconds time) {
  const auto is_unwanted = [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return recording_ && subscriptions_ == 0 && std::chrono::microseconds(SteadyUs() - wanted_at_us_) >= time;
  };
  if (const MutexLock lock(mutex_); !is_unwanted()) return;
  Change([&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (is_unwanted()) ClearHistory();
  });
}

HistoryRow Journal::history() const {
  const MutexLock lock(mutex_);
  HistoryRow history = history_;
  if (history_unsaved_ && !history.eras.empty()) history.eras.pop_back();  // Where it starts is not settled yet.
  return history;
}

void Journal::Open(const ProgressRow& progress, HistoryRow history) {
  backlog_.Open(progress.offset);
  synced_end_ = progress.offset;
  const MutexLock lock(mutex_);
  history_ = std::move(history);
  time_us_ = progress.time_us;
}

void Journal::SetCopying(bool copying) {
  MutexLock lock(mutex_);
  copying_ = copying;
  recording_ = false;
  wanted_at_us_ = SteadyUs();
  if (copying || (history_.eras.empty() && subscriptions_ == 0)) return;
  lock.Unlock();
  Change([this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (!recording_) BeginEra();
  });
}

void Journal::EndHistory() {
  Change([this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { ClearHistory(); });
}

void Journal::Change(absl::FunctionRef<void()> change) {
  committer_.Commit({}, [&](GroupId /*group*/) {
    const MutexLock lock(mutex_);
    change();
    return size_t{0};
  });
}

void Journal::BeginEra() {
  if (history_.eras.size() == kMaxEras) history_.eras.erase(history_.eras.begin());
  history_.eras.push_back({.id = SecureRandomHex(kEraIdDigits)});
  history_unsaved_ = recording_ = true;
}

void Journal::ClearHistory() {
  history_ = {};
  history_unsaved_ = true;
  recording_ = false;
  open_bytes_.clear();
}

size_t Journal::Note(const LockSet& locks, std::span<const Effect> effects) {
  if (!recording_) return 0;
  const MutexLock lock(mutex_);
  const size_t before = open_bytes_.size();
  AppendNotes(open_bytes_, locks, effects);
  return open_bytes_.size() - before;
}

size_t Journal::Copy(const Records& records) {
  const MutexLock lock(mutex_);
  if (records.history) history_ = *records.history;
  if (records.time_us != 0) time_us_ = records.time_us;
  open_bytes_ += records.bytes;
  return records.bytes.size();
}

void Journal::CloseGroup(std::vector<Row>& rows) {
  const MutexLock lock(mutex_);
  if (std::exchange(history_unsaved_, false)) {
    if (!history_.eras.empty()) history_.eras.back().start = end();
    rows.emplace_back(SystemRowKey(SystemTag::kHistory), history_.Encode());
  }
  if (const int64_t now_us = clock_.NowUs(); recording_ && (now_us > time_us_ || now_us < time_us_ - kClockFaultUs)) {
    time_us_ = now_us;
  }
  closed_ = {std::exchange(open_bytes_, {}), time_us_, recording_, !history_.eras.empty()};
}

void Journal::Append(std::span<const Row* const> batch, ProgressRow& progress) {
  std::string bytes = std::move(closed_.bytes);
  if (closed_.recording) bytes = EncodeRecord(end(), progress.next_id, closed_.time_us, batch, bytes);
  progress.offset = backlog_.Append(bytes);
  progress.time_us = closed_.time_us;
}

void Journal::Publish(bool synced) {
  backlog_.Publish();
  if (synced) synced_end_ = end();
  if (!closed_.has_history && backlog_.bytes() > 0) backlog_.Clear();
}

}  // namespace scoria
