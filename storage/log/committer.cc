#include "storage/log/committer.h"

#include <pthread.h>

#include <algorithm>

#include "base/clock.h"
#include "base/errors.h"
#include "base/log.h"
#include "storage/rocks/disk.h"

namespace scoria {
namespace {

constexpr auto kIdleWait = std::chrono::milliseconds(50);
constexpr auto kWaitForSpace = std::chrono::milliseconds(100);
// Short of a second by enough for the idle wait, and for the fsync itself.
constexpr int64_t kSyncIntervalUs = 800'000;
// A group of this many rows has spread the cost of a write thinly enough. Writing it now keeps both threads busy.
constexpr size_t kRowsWorthWriting = 512;

// For a counter that only the holder of a mutex changes, and so needs no atomic addition.
void Add(std::atomic<uint64_t>& counter, uint64_t amount) {
  counter.store(counter.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
}

}  // namespace

// Every mark starts at `last`, because opening RocksDB turned the old log into synced tables.
Committer::Committer(Disk& disk, GroupId last, Hooks& hooks, LogFailureHandler on_failure)
    : CommitLog(last), disk_(disk), hooks_(hooks), on_failure_(std::move(on_failure)), thread_([this] { Run(); }) {}

void Committer::Configure(SyncPolicy policy, uint64_t max_unlogged_bytes) {
  const MutexLock lock(mutex_);
  policy_ = policy;
  max_unlogged_bytes_ = max_unlogged_bytes;
}

void Committer::StopWaitingForSpace() {
  const MutexLock lock(mutex_);
  waits_for_space_ = false;
}

void Committer::Stop() {
  MutexLock lock(mutex_);
  stopping_ = true;
  waits_for_space_ = false;
  lock.Unlock();
  work_.NotifyOne();
  if (thread_.joinable()) thread_.join();
}

// The mark moves first, so that whoever sees what `alongside` has changed, and then reads the mark, waits for enough.
GroupId Committer::Commit(std::span<const Row> rows, absl::FunctionRef<size_t(GroupId)> alongside,
                          std::span<Row> replaced) {
  MutexLock lock(mutex_);
  const GroupId group = open_group_;
  committed_.store(group, std::memory_order_release);
  size_t more_bytes = alongside(group);
  for (Row& row : replaced) {
    if (row.group() == group) continue;  // The log will never hold that version.
    more_bytes += row.footprint();
    open_.bases.push_back(std::move(row));
  }
  Append(rows, open_.rows, more_bytes);
  ++totals_.transactions;
  const bool wake = open_.rows.size() >= kRowsWorthWriting && !std::exchange(write_wanted_, true);
  lock.Unlock();
  if (wake) work_.NotifyOne();
  return group;
}

void Committer::CommitLocally(std::span<const Row> rows) {
  const MutexLock lock(mutex_);
  committed_ = open_group_;
  Append(rows, open_.local_rows, 0);
}

void Committer::Append(std::span<const Row> rows, std::vector<Row>& to, uint64_t more_bytes) {
  uint64_t bytes = more_bytes;
  for (const Row& row : rows) {
    bytes += row.footprint();
    row.set_group(open_group_);
    to.push_back(row);
  }
  open_.bytes += bytes;
  Add(unlogged_bytes_, bytes);
  if (!rows.empty()) return;
  open_.message_bytes += bytes;
  Add(unlogged_message_bytes_, bytes);
}

void Committer::Run() try {
  pthread_setname_np(pthread_self(), "committer");
  int64_t all_synced_at_us = SteadyUs();
  while (true) {
    MutexLock lock(mutex_);
    if (stopping_ && synced_ >= committed_) return;
    if (!write_wanted_ && !sync_wanted_ && !stopping_) work_.Wait(mutex_, After(kIdleWait));
    const int64_t now_us = SteadyUs();
    const bool sync_is_due = policy_ == SyncPolicy::kEverySecond && now_us - all_synced_at_us >= kSyncIntervalUs;
    const bool sync = sync_wanted_ || stopping_ || sync_is_due || policy_ == SyncPolicy::kAlways;
    write_wanted_ = sync_wanted_ = false;
    if (sync || synced_ >= committed_) all_synced_at_us = now_us;
    if ((sync ? synced_ : logged_) >= committed_) continue;
    const Group group = CloseGroup();
    lock.Unlock();
    Write(group, sync);
  }
} catch (const StorageError& error) {
  on_failure_(error.what());
  const MutexLock lock(mutex_);
  failure_ = std::current_exception();
  progress_.NotifyAll();
}

Committer::Group Committer::CloseGroup() {
  Group group = std::exchange(open_, {});
  group.id = open_group_++;
  open_.rows.reserve(std::min(group.rows.size(), 4 * kRowsWorthWriting));
  hooks_.OnClose(group.rows);
  return group;
}

void Committer::Write(const Group& group, bool sync) {
  Batch batch(group.rows, group.bases);
  const Row progress = hooks_.ProgressAfter(group.id, batch.for_record);
  for (std::vector<const Row*>* const rows : {&batch.whole, &batch.for_disk}) {
    for (const Row& row : group.local_rows) rows->push_back(&row);
    rows->push_back(&progress);
  }

  const int64_t started_us = SteadyUs();
  WriteWhenThereIsRoom(batch, sync, [&] {
    const int64_t elapsed_us = SteadyUs() - started_us;
    if (sync) disk_.NoteSynced(group.id);
    hooks_.OnLogged(sync);
    const MutexLock lock(mutex_);
    unlogged_bytes_ -= group.bytes;
    unlogged_message_bytes_ -= group.message_bytes;
    if (sync) synced_ = group.id;
    logged_ = group.id;
    ++totals_.groups;
    totals_.rows += batch.whole.size();
    totals_.syncs += sync;
    totals_.sync_us += sync ? elapsed_us : 0;
    progress_.NotifyAll();
    if (listener_) listener_();
  });
  hooks_.OnApplied(batch.for_record);

  const MutexLock lock(mutex_);
  applied_ = group.id;
  progress_.NotifyAll();
}

// Given room, RocksDB flushes its memtables and starts a new log, which leaves behind any part of the failed record.
// Nothing tells us when room has been made, so the only way to find out is to try.
void Committer::WriteWhenThereIsRoom(const Batch& batch, bool sync, absl::FunctionRef<void()> on_logged) {
  for (bool first = true;; first = false) {
    try {
      disk_.Write(first ? batch.for_disk : batch.whole, sync, on_logged);
      if (!first) disk_.volume().set_refuses_writes(false);
      return;
    } catch (const OutOfSpace& error) {
      if (first) Log(LogLevel::kWarning, "Writes are waiting, because the disk is full: {}", error.what());
      disk_.volume().set_refuses_writes(true);
      disk_.volume().ReleaseBallast();
      const MutexLock lock(mutex_);
      if (!waits_for_space_) throw;
      work_.Wait(mutex_, After(kWaitForSpace));
    }
  }
}

}  // namespace scoria
