// Gives back the space of deleted data (invariant I8). RocksDB compacts where writes arrive and leaves cold files
// alone, so an idle server would keep its garbage for ever.
//
// Garbage comes in two forms. A dead object or a flushed keyspace has one record in `system`, and compaction filters
// drop its rows on the strength of that record; the record goes once its rows have. Other deletions leave tombstones.
// A pass measures both, and compacts wherever garbage is a good share of what would be rewritten.
#pragma once

#include <absl/functional/function_ref.h>

#include <array>
#include <atomic>
#include <chrono>
#include <span>
#include <vector>

#include "base/mutex.h"
#include "encoding/row_key.h"
#include "storage/rocks/row.h"

namespace scoria {

class Catalog;
class Committer;
class Disk;

// Thread-safe.
class Reclaimer {
 public:
  Reclaimer(Disk& disk, Committer& committer, const Catalog& catalog)
      : disk_(disk), committer_(committer), catalog_(catalog) {}

  // One pass, if anything has changed since the last. While clients are writing, passes are spaced to take a tenth of
  // the time. If space is tight, it goes after less garbage, and takes half. Returns the time until the next step.
  std::chrono::milliseconds Step(bool space_is_tight = false);
  // Compacts everything now.
  void ReclaimAll();
  // Makes the work in progress, and any later, return early.
  void Cancel();
  // Ends the work in progress, and starts no more while `replace_rows` runs.
  void Suspend(absl::FunctionRef<void()> replace_rows);

  struct Estimate {
    uint64_t stored = 0;
    uint64_t reclaimable = 0;  // Dead objects count from the pass after their death.
  };
  // Does not wait for a pass.
  Estimate Measure() const;
  // Has an object that has just died count at once.
  void NoteDeadObject(uint64_t bytes) { unsurveyed_bytes_ += bytes; }

 private:
  // The dead rows of one family, and the least range that covers them.
  struct Garbage {
    uint64_t bytes = 0;
    RowRange hull;
  };
  using GarbageByFamily = std::array<Garbage, kFamilies.size()>;

  bool Pass(uint64_t min_bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool AdvanceGarbageHorizon();
  void RecordDeathsIn(KeyspaceId keyspace);
  GarbageByFamily Survey(uint64_t min_bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void SurveyRecords(SystemTag tag, std::span<const Family> families, uint64_t min_bytes, GarbageByFamily& garbage)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool CompactIfWorthwhile(const Garbage& garbage, uint64_t min_bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Commit(std::span<const Row> rows);

  Disk& disk_;
  Committer& committer_;
  const Catalog& catalog_;
  Mutex mutex_;                                                 // Held throughout a pass.
  uint64_t transactions_ ABSL_GUARDED_BY(mutex_) = UINT64_MAX;  // As of the last step.
  int64_t worked_us_ ABSL_GUARDED_BY(mutex_) = 0;               // By the last pass.
  int64_t worked_until_us_ ABSL_GUARDED_BY(mutex_) = 0;
  bool settled_ ABSL_GUARDED_BY(mutex_) = false;
  bool space_is_tight_ ABSL_GUARDED_BY(mutex_) = false;
  bool flush_owed_ ABSL_GUARDED_BY(mutex_) = false;
  bool compacted_ ABSL_GUARDED_BY(mutex_) = false;  // In the present pass.
  std::atomic<bool> cancelled_ = false;
  std::atomic<uint64_t> dead_bytes_ = 0;  // What the last pass saw and left.
  std::atomic<uint64_t> unsurveyed_bytes_ = 0;
};

}  // namespace scoria
