#pragma once

#include <absl/container/btree_set.h>

#include <atomic>
#include <span>
#include <string>

#include "base/mutex.h"
#include "encoding/slots.h"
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

  // Call it under the gate, so that no transaction has opened a key already. Past `max_bytes` of changes that nobody
  // has taken, it only says that there were too many.
  void Start(const SlotSet& slots, uint64_t max_bytes);
  void Stop();
  Changes Take();

  bool Covers(std::string_view key) { return is_on_.load(std::memory_order_relaxed) && CoversSlot(SlotOf(key)); }
  // Alongside a commit. A row does not say which key it belongs to, and some changes, such as a consumer group's, are
  // announced to nobody. So any key that the transaction has opened counts as changed.
  void Note(std::span<const std::string> covered_keys, std::span<const Row> rows);

 private:
  bool CoversSlot(Slot slot);
  void Add(absl::btree_set<std::string>& names, std::string_view name) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  std::atomic<bool> is_on_ = false;
  Mutex mutex_;
  SlotSet slots_ ABSL_GUARDED_BY(mutex_);
  uint64_t max_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  Changes changes_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace scoria
