// How a disk is shared out, and what happens as it fills (invariant I10).
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/errors.h"

namespace scoria {

struct DiskBudget {
  uint64_t capacity = UINT64_MAX;  // What the store's files take, and what is free beside them.

  // Kept free for the log, flushes and compactions, without which not even DEL gives space back.
  uint64_t reserve() const { return std::clamp<uint64_t>(capacity / 8, 32 << 20, uint64_t{8} << 30); }
  // Leaves room for the reserve, the log, the ballast, and garbage that is not yet worth a compaction.
  uint64_t default_limit() const { return capacity - std::min(capacity, reserve() + capacity / 6); }
  uint64_t ballast() const { return std::min<uint64_t>(capacity / 16, 128 << 20); }
  uint64_t backlog() const { return capacity / 16; }  // The most, whatever the settings ask for.
  // Bounds memtables too, and so the log. Small files let the work of a small disk fit in its reserve.
  uint64_t one_file() const { return std::clamp<uint64_t>(capacity / 128, 1 << 20, 64 << 20); }
};

// From best to worst.
enum class Room : uint8_t {
  kEnough,
  kOverLimit,     // The data has reached `maxdisk`, and nothing can be evicted.
  kInReserve,     // Less than the reserve is free.
  kReserveSpent,  // Less than half of it is.
};

}  // namespace scoria
