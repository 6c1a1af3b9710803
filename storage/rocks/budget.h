#pragma once

#include <algorithm>
#include <cstdint>

namespace scoria {

// How `maxmemory` is shared out. What the caches leave is for commit groups, clients, compactions and the allocator.
struct MemoryBudget {
  static constexpr uint64_t kMinimum = 32 << 20;

  uint64_t total = 256 << 20;

  uint64_t hot_tier() const { return total / 100 * 35; }
  uint64_t block_cache() const { return total / 100 * 35; }  // Holds indexes and filters, and is charged for memtables.
  uint64_t memtables() const { return total / 6; }
  uint64_t one_memtable() const { return std::min<uint64_t>(total / 16, 64 << 20); }
  uint64_t unlogged_groups() const { return std::min<uint64_t>(total / 32, 32 << 20); }
  uint64_t tracking_table() const { return total / 32; }
  uint64_t script_sources() const { return total / 16; }

  uint64_t one_script() const { return total / 8; }
  uint64_t one_value() const { return std::min<uint64_t>(total / 8, 512 << 20); }
  uint64_t one_request() const { return total / 4; }
  uint64_t one_reply() const { return total / 4; }
  uint64_t one_transaction() const { return total / 4; }
};

}  // namespace scoria
