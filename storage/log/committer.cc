#include "storage/log/committer.h"

#include <pthread.h>

#include <algorithm>

#include "base/clock.h"
#include "base/errors.h"
#include "base/log.h"
#include "storage/log/backlog.h"
#include "storage/log/record.h"
#include "storage/rocks/disk.h"

namespace scoria {
namespace {

constexpr auto kIdleWait = std::chrono::milliseconds(50);
constexpr auto kWaitForSpace = std::chrono::milliseconds(100);
// Short of a second by enough for the idle wait, and for the fsync itself.
constexpr int64_t kSyncIntervalUs = 800'000;
// A group of this many rows has spread the cost of a write thinly enough. Writing it now keeps both threads busy.
constexpr size_t kRowsWorthWriting = 512;

// The last version of each row, in key order, which is the order that a memtable takes fastest.
std::vector<const Row*> LatestInKeyOrder(const std::vector<Row>& rows) {
  struct Version {
    std::string_view key;
    const Row* row;
  };
  std::vector<Version> versions;
  versions.reserve(rows.size());
  for (const Row& row : rows) versions.push_back({row.key(), &row});
  std::ranges::stable_sort(versions, {}, &Version::key);

  std::vector<const Row*> latest;
  latest.reserve(rows.size() + 1);
  for (size_t i = 0; i < versions.size(); ++i) {
    if (i + 1 == versions.size() || versions[i].key != versions[i + 1].key) latest.push_back(versions[i].row);
  }
  return latest;
}

}  // namespace

Committer::Committer(Disk& disk, Catalog& catalog, Backlog& backlog, FailureHandler on_failure)
    : disk_(disk),
      catalog_(catalog),
      backlog_(backlog),
      on_failure_(std::move(on_failure)),
      open_group_(catalog.progress_at_opening().group + 1),
      committed_(open_group_ - 1),
      logged_(open_group_ - 1),
      applied_(open_group_ - 1),
      synced_(open_group_ - 1),  // Opening RocksDB turned the old log into synced tables.
      thread_([this] { Run(); }) {}

Committer::~Committer() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  work_.notify_one();
  thread_.join();
}

void Committer::Configure(SyncPolicy policy, uint64_t max_unlogged_bytes) {
  const std::lock_guard lock(mutex_);
  policy_ = policy;
  max_unlogged_bytes_ = max_unlogged_bytes;
}

void Committer::SetListener(std::function<void()> listener) {
  const std::lock_guard lock(mutex_);
  listener_ = std::move(listener);
}

GroupId Committer::Commit(std::span<const Row> rows, const CatalogChange& change, const LockSet& locks,
                          std::span<const Effect> effects) {
  std::unique_lock lock(mutex_);
  catalog_.Apply(change);
  const size_t noted_bytes = open_record_.size();
  if (recording_) AppendNotes(open_record_, locks, effects);
  return Add(std::move(lock), rows, open_record_.size() - noted_bytes);
}

GroupId Committer::Commit(const Records& records) {
  std::unique_lock lock(mutex_);
  catalog_.Absorb(records.rows, records.next_id);
  open_record_ += records.bytes;
  return Add(std::move(lock), records.rows, records.bytes.size());
}

GroupId Committer::Add(std::unique_lock<std::mutex> lock, std::span<const Row> rows, size_t record_bytes) {
  const GroupId group = open_group_;
  uint64_t bytes = record_bytes;
  for (const Row& row : rows) {
    bytes += row.footprint();
    row.set_group(group);
    open_rows_.push_back(row);
  }
  open_bytes_ += bytes;
  unlogged_bytes_.store(unlogged_bytes_.load(std::memory_order_relaxed) + bytes, std::memory_order_relaxed);
  committed_.store(group, std::memory_order_release);
  ++totals_.transactions;
  const bool wake = open_rows_.size() >= kRowsWorthWriting && !std::exchange(write_wanted_, true);
  lock.unlock();
  if (wake) work_.notify_one();
  return group;
}

void Committer::SetMirroring(bool mirroring) {
  const std::lock_guard lock(mutex_);
  mirroring_ = mirroring;
  open_record_.clear();  // A message needs no lock, and may have slipped in.
  recording_ = !mirroring && !catalog_.history().eras.empty();
  if (recording_) catalog_.BeginEra();
  if (recording_) committed_ = open_group_;
  earliest_expiry_ms_ = 0;  // The sweeper's work on a replica counted for nothing.
}

void Committer::SetRecording(bool recording) {
  const std::lock_guard lock(mutex_);
  if (mirroring_ || recording == recording_) return;
  recording_ = recording;
  open_record_.clear();
  recording ? catalog_.BeginEra() : catalog_.EndHistory();
  committed_ = open_group_;
}

HistoryRow Committer::history() {
  const std::lock_guard lock(mutex_);
  return catalog_.history();
}

void Committer::Reload() {
  const Catalog loaded(disk_, catalog_.databases());
  backlog_.Open(loaded.progress_at_opening().offset);
  const std::lock_guard lock(mutex_);
  catalog_.Become(loaded);
}

void Committer::Expedite(GroupId group) {
  {
    const std::lock_guard lock(mutex_);
    if (group < open_group_ || std::exchange(write_wanted_, true)) return;
  }
  work_.notify_one();
}

GroupId Committer::ExpediteSync() {
  const std::lock_guard lock(mutex_);
  if (synced_ < committed_) {
    sync_wanted_ = true;
    work_.notify_one();
  }
  return committed_;
}

void Committer::WaitFor(const std::atomic<GroupId>& mark, GroupId group) {
  if (mark >= group) return;
  Expedite(group);
  std::unique_lock lock(mutex_);
  progress_.wait(lock, [&] { return mark >= group || !failure_.empty(); });
  if (mark < group) throw StorageError(failure_);
}

void Committer::WaitUntilLogged(GroupId group) { WaitFor(logged_, group); }
void Committer::WaitUntilApplied(GroupId group) { WaitFor(applied_, group); }

void Committer::Sync() {
  const GroupId group = ExpediteSync();
  WaitFor(synced_, group);
  WaitFor(applied_, group);
}

void Committer::SyncWithin(int64_t timeout_ms) {
  const GroupId group = ExpediteSync();
  const std::chrono::milliseconds timeout(std::min<int64_t>(timeout_ms, INT32_MAX));
  std::unique_lock lock(mutex_);
  progress_.wait_for(lock, timeout, [&] { return synced_ >= group || !failure_.empty(); });
  if (synced_ < group && !failure_.empty()) throw StorageError(failure_);
}

void Committer::WaitForRoom() {
  if (congested()) WaitUntilApplied(committed_);
}

KeyCounts Committer::Counts(DbIndex db) {
  const std::lock_guard lock(mutex_);
  return catalog_.counts(catalog_.keyspace(db));
}

KeyCounts Committer::CountsOfKeyspace(KeyspaceId keyspace) {
  const std::lock_guard lock(mutex_);
  return catalog_.counts(keyspace);
}

KeyCounts Committer::LoggedCounts(DbIndex db) {
  const std::lock_guard lock(mutex_);
  return catalog_.logged_counts(db);
}

Committer::Totals Committer::totals() {
  const std::lock_guard lock(mutex_);
  return totals_;
}

void Committer::Run() {
  pthread_setname_np(pthread_self(), "committer");
  int64_t all_synced_at_us = SteadyUs();
  std::unique_lock lock(mutex_);
  try {
    while (!stopping_ || synced_ < committed_) {
      work_.wait_for(lock, kIdleWait, [&] { return write_wanted_ || sync_wanted_ || stopping_; });
      const int64_t now_us = SteadyUs();
      const bool sync_is_due = policy_ == SyncPolicy::kEverySecond && now_us - all_synced_at_us >= kSyncIntervalUs;
      const bool sync = sync_wanted_ || stopping_ || sync_is_due || policy_ == SyncPolicy::kAlways;
      write_wanted_ = sync_wanted_ = false;
      if (sync || synced_ >= committed_) all_synced_at_us = now_us;
      if ((sync ? synced_ : logged_) < committed_) WriteOpenGroup(lock, sync);
    }
  } catch (const StorageError& error) {
    on_failure_(error.what());
    lock.lock();
    failure_ = error.what();
    progress_.notify_all();
  }
}

void Committer::WriteOpenGroup(std::unique_lock<std::mutex>& lock, bool sync) {
  const GroupId group = open_group_++;
  const uint64_t bytes = std::exchange(open_bytes_, 0);
  std::vector<Row> rows = std::exchange(open_rows_, {});
  open_rows_.reserve(std::min(rows.size(), 4 * kRowsWorthWriting));
  catalog_.Save(backlog_.end(), rows);
  std::string record = std::exchange(open_record_, {});
  const bool recording = recording_;
  const bool has_history = !catalog_.history().eras.empty();
  const uint64_t next_id = catalog_.next_id();
  lock.unlock();

  std::vector<const Row*> batch = LatestInKeyOrder(rows);
  if (recording) record = EncodeRecord(backlog_.end(), next_id, batch, record);
  const Row progress(SystemRowKey(SystemTag::kProgress),
                     ProgressRow{.group = group, .next_id = next_id, .offset = backlog_.Append(record)}.Encode());
  batch.push_back(&progress);
  const int64_t started_us = SteadyUs();
  WriteWhenThereIsRoom(batch, sync, [&] {
    const int64_t elapsed_us = SteadyUs() - started_us;
    backlog_.Publish();
    const std::lock_guard logging(mutex_);
    unlogged_bytes_ -= bytes;
    catalog_.MarkLogged();
    if (sync) synced_ = group;
    logged_ = group;
    ++totals_.groups;
    totals_.rows += batch.size();
    totals_.syncs += sync;
    totals_.sync_us += sync ? elapsed_us : 0;
    progress_.notify_all();
    if (listener_) listener_();
  });
  if (!has_history && backlog_.bytes() > 0) backlog_.Clear();
  NoteExpiries(batch);
  rows.clear();

  lock.lock();
  applied_ = group;
  progress_.notify_all();
}

// Given room, RocksDB flushes its memtables and starts a new log, which leaves behind any part of the failed record.
void Committer::WriteWhenThereIsRoom(std::span<const Row* const> batch, bool sync,
                                     absl::FunctionRef<void()> on_logged) {
  for (bool first = true;; first = false) {
    try {
      return disk_.Write(batch, sync, on_logged);
    } catch (const OutOfSpace& error) {
      if (first) Log(LogLevel::kWarning, "Writes are waiting, because the disk is full: {}", error.what());
      disk_.volume().ReleaseBallast();
      std::unique_lock lock(mutex_);
      if (work_.wait_for(lock, kWaitForSpace, [&] { return stopping_; })) throw;
    }
  }
}

void Committer::NoteExpiries(std::span<const Row* const> rows) {
  const auto first = std::ranges::find_if(
      rows, [](const Row* row) { return FamilyOf(row->key()) == Family::kExpiry && row->exists(); });
  if (first == rows.end()) return;
  const int64_t time_ms = DecodeExpiryRowKey((*first)->key()).time_ms;
  int64_t earliest = earliest_expiry_ms_;
  while (time_ms < earliest && !earliest_expiry_ms_.compare_exchange_weak(earliest, time_ms)) {
  }
}

}  // namespace scoria
