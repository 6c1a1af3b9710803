#pragma once

#include <absl/container/btree_set.h>

#include <atomic>
#include <span>
#include <string>

#include "base/mutex.h"
#include "encoding/slots.h"
#include "storage/log/effects.h"
#include "storage/rocks/row.h"

namespace scoria {

// Notes what is written in the slots that are on their way to another shard. It keeps names, and no values, so a row
// that is written again and again is noted once. Thread-safe.
class SlotWatch {
 public:
  struct Changes {
    absl::btree_set<std::string> keys;
    absl::btree_set<std::string> rows;  // Of objects; and the `kObject` row of each that a key has just been given.
    uint64_t bytes = 0;
    bool has_overflowed = false;
  };

  // Past `max_bytes` of changes that nobody has taken, it only says that there were too many.
  void Start(const SlotSet& slots, uint64_t max_bytes);
  void Stop();
  Changes Take();

  // Alongside a commit.
  void Note(std::span<const Row> rows, std::span<const Effect> effects) {
    if (is_on_) NoteWhileOn(rows, effects);
  }

 private:
  void NoteWhileOn(std::span<const Row> rows, std::span<const Effect> effects);
  void Add(absl::btree_set<std::string>& names, std::string_view name) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  std::atomic<bool> is_on_ = false;
  Mutex mutex_;
  SlotSet slots_ ABSL_GUARDED_BY(mutex_);
  uint64_t max_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  Changes changes_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace scoria
