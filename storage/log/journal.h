// The history of a store, for those who follow it: each commit group as a record, in the backlog, and the eras that say
// who wrote which. It is kept only while somebody has lately wanted it.
//
// A store is either the author of its records, or copies those of a primary byte for byte, so that an offset means the
// same on every machine.
#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <span>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/mutex.h"
#include "storage/log/backlog.h"
#include "storage/log/record.h"

namespace scoria {

class Committer;

// Thread-safe.
class Journal {
 public:
  // It copies, until it is told otherwise.
  Journal(std::string folder, Committer& committer, const Clock& clock);

  // ---- For followers. ----

  // Keeps records coming for as long as it lives. Making one waits until the era that they belong to is in the log.
  class Subscription {
   public:
    explicit Subscription(Journal& journal);
    Subscription(const Subscription&) = delete;
    ~Subscription();

   private:
    Journal& journal_;
  };
  // Ends the history, if there has been no subscription for that long. A store that copies keeps its own.
  void EndIfUnwantedFor(std::chrono::seconds time);

  HistoryRow history() const;
  // The offsets that the logged groups, and the synced ones, have reached.
  uint64_t end() const { return backlog_.end(); }
  uint64_t synced_end() const { return synced_end_; }
  Backlog& backlog() { return backlog_; }
  bool recording() const { return recording_; }

  // ---- For the store. Nothing may be waiting to be logged. ----

  void Open(const ProgressRow& progress, HistoryRow history);
  // A store that stops copying begins an era.
  void SetCopying(bool copying);
  // For a store that copies, and has found that its history leads nowhere.
  void EndHistory();

  // ---- Alongside a commit. Each returns the bytes that it adds to the open group. ----

  size_t Note(const LockSet& locks, std::span<const Effect> effects);
  size_t Copy(const Records& records);

  // ---- For the committer's hooks. ----

  void CloseGroup(std::vector<Row>& rows);
  // Puts the closed group in the backlog, and sets the offset and the time that it brings the store to.
  void Append(std::span<const Row* const> batch, ProgressRow& progress);
  void Publish(bool synced);

 private:
  // Runs `change` under the mutex, as part of the open group.
  void Change(absl::FunctionRef<void()> change);
  void BeginEra() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void ClearHistory() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Committer& committer_;
  const Clock& clock_;
  Backlog backlog_;

  mutable Mutex mutex_;
  bool copying_ ABSL_GUARDED_BY(mutex_) = true;
  HistoryRow history_ ABSL_GUARDED_BY(mutex_);
  bool history_unsaved_ ABSL_GUARDED_BY(mutex_) = false;
  int subscriptions_ ABSL_GUARDED_BY(mutex_) = 0;
  int64_t wanted_at_us_ ABSL_GUARDED_BY(mutex_) = 0;
  int64_t time_us_ ABSL_GUARDED_BY(mutex_) = 0;     // Of the last record.
  std::string open_bytes_ ABSL_GUARDED_BY(mutex_);  // The notes for the open group's record; or whole records.
  std::atomic<bool> recording_ = false;             // It is the author, and has a history.
  std::atomic<uint64_t> synced_end_ = 0;

  // The group that is being written. Only the committer's thread uses it.
  struct {
    std::string bytes;
    int64_t time_us = 0;
    bool recording = false;
    bool has_history = false;
  } closed_;
};

}  // namespace scoria
