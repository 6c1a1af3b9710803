// Gives back the space of deleted data (invariant I8). RocksDB compacts where writes arrive and leaves cold files
// alone, so an idle server would keep its garbage for ever.
//
// Garbage comes in two forms. A dead object or a flushed keyspace has one record in `system`, and compaction filters
// drop its rows on the strength of that record; the record goes once its rows have. Other deletions leave tombstones.
// A pass measures both, and compacts wherever garbage is a good share of what would be rewritten.
#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <vector>

#include "storage/engine/store.h"

namespace scoria {

// Thread-safe.
class Reclaimer {
 public:
  explicit Reclaimer(Store& store) : store_(store) {}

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

  bool Pass(uint64_t min_bytes);
  bool CondemnGarbage();
  void BuryObjectsOf(KeyspaceId keyspace);
  GarbageByFamily Survey(uint64_t min_bytes);
  void SurveyRecords(SystemTag tag, std::span<const Family> families, uint64_t min_bytes, GarbageByFamily& garbage);
  bool CompactIfWorthwhile(const Garbage& garbage, uint64_t min_bytes);
  void Commit(std::span<const Row> rows);

  Store& store_;
  std::mutex mutex_;
  uint64_t own_transactions_ = 0;
  uint64_t others_transactions_ = UINT64_MAX;  // As of the last step.
  int64_t worked_us_ = 0;                      // By the last pass.
  int64_t worked_until_us_ = 0;
  bool settled_ = false;
  bool space_is_tight_ = false;
  bool flush_owed_ = false;
  bool compacted_ = false;  // In the present pass.
  std::atomic<bool> cancelled_ = false;
  std::atomic<uint64_t> dead_bytes_ = 0;  // What the last pass saw and left.
  std::atomic<uint64_t> unsurveyed_bytes_ = 0;
};

}  // namespace scoria
