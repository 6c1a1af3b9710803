#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <cstdint>
#include <list>
#include <vector>

#include "base/mutex.h"
#include "encoding/row_key.h"

namespace scoria {

// Where cursors have been slowed by tombstones, for the reclaimer to compact (invariant I14). Only the latest few
// places are kept: one that matters will be met again. Thread-safe.
class TombstoneHints {
 public:
  struct Hint {
    RowRange rows;
    uint64_t skipped = 0;  // By all the cursors that have been there.
  };

  // Joins it to any hint that it touches, or that is of the same object.
  void Note(Hint hint);
  // Removes the hints that `is_due` picks, and returns their ranges. It runs without the mutex.
  std::vector<RowRange> Take(absl::FunctionRef<bool(const Hint&)> is_due);

  // Counts the tombstones that closed cursors have stepped over, with or without leaving a hint.
  void Count(uint64_t skipped) { total_skipped_ += skipped; }
  uint64_t total_skipped() const { return total_skipped_; }

 private:
  Mutex mutex_;
  std::list<Hint> hints_ ABSL_GUARDED_BY(mutex_);  // Least recently noted first.
  std::atomic<uint64_t> total_skipped_ = 0;
};

}  // namespace scoria
