// Gives back the space of deleted data (invariant I8), and keeps tombstones from slowing reads (I14). RocksDB compacts
// where writes arrive and leaves cold files alone, so an idle server would keep its garbage for ever.
//
// A pass has the surveyor measure the garbage, and compacts wherever that is a good share of what would be rewritten.
// It also compacts wherever cursors have lost about as much time to tombstones as it will take to remove them.
#pragma once

#include <absl/functional/function_ref.h>

#include "base/mutex.h"
#include "storage/maintenance/surveyor.h"

namespace scoria {

// Thread-safe.
class Reclaimer {
 public:
  struct Urgency {
    bool tight;   // Garbage is taking room that is needed.
    bool behind;  // It is large next to the data, or writers are waiting for it to go.
  };

  explicit Reclaimer(Engine& engine) : engine_(engine), surveyor_(engine) {}

  // One pass, if anything has changed since the last. While clients are writing, passes are spaced to take a tenth of
  // the time. If space is tight they go after less garbage, and take half; if behind, all. Returns true if it
  // compacted.
  bool Step(Urgency urgency = {});
  // Compacts everything now.
  void ReclaimAll();
  // Makes the work in progress, and any later, return early.
  void Cancel();
  // Ends the work in progress, and starts no more while `replace_rows` runs.
  void Suspend(absl::FunctionRef<void()> replace_rows);

  Surveyor& surveyor() { return surveyor_; }

 private:
  // Each returns true if it compacted.
  bool Pass(uint64_t min_bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool CompactIfWorthwhile(const Garbage& garbage, uint64_t min_bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  std::vector<RowRange> TakeRangesThatSlowReads();
  uint64_t BytesToRewrite(const RowRange& rows) const;

  Engine& engine_;
  Surveyor surveyor_;
  Mutex mutex_;                                                 // Held throughout a pass.
  uint64_t transactions_ ABSL_GUARDED_BY(mutex_) = UINT64_MAX;  // As of the last step.
  int64_t worked_us_ ABSL_GUARDED_BY(mutex_) = 0;               // By the last pass.
  int64_t worked_until_us_ ABSL_GUARDED_BY(mutex_) = 0;
  bool settled_ ABSL_GUARDED_BY(mutex_) = false;
  bool space_is_tight_ ABSL_GUARDED_BY(mutex_) = false;
  bool flush_owed_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace scoria
