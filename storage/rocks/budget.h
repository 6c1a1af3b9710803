#pragma once

#include <algorithm>
#include <cstdint>

namespace scoria {

// How `maxmemory` is shared out. What the caches leave is for commit groups, clients, compactions and the allocator.
// When those need more, the caches give way.
struct MemoryBudget {
  static constexpr uint64_t kMinimum = 32 << 20;
  static constexpr uint64_t kFullScale = 64;
  static constexpr uint64_t kProgramBytes = 16 << 20;  // Roughly what an empty server takes.

  uint64_t total = 256 << 20;
  uint64_t cache_scale = kFullScale;  // From 0, where the caches have given way as far as they will.

  uint64_t hot_tier() const { return Between(total / 32, total / 100 * 32); }
  // Holds indexes and filters, and is charged for memtables.
  uint64_t block_cache() const { return Between(total / 6 + total / 32, total / 100 * 38); }
  uint64_t memtables() const { return Between(total / 6, total / 4); }
  uint64_t one_memtable() const { return std::min<uint64_t>(total / 8, 64 << 20); }
  uint64_t unlogged_groups() const { return std::min<uint64_t>(total / 32, 32 << 20); }
  uint64_t tracking_table() const { return total / 32; }
  uint64_t moving_names() const { return total / 16; }      // See SlotWatch.
  uint64_t relayed_messages() const { return total / 32; }  // For the other nodes of a cluster.
  uint64_t script_sources() const { return total / 16; }
  uint64_t client_pool() const { return total / 8; }  // See MemoryAccount.
  uint64_t kept_names() const { return total / 4; }

  uint64_t one_value() const { return std::min<uint64_t>(total / 8, 512 << 20); }
  uint64_t one_sort() const { return std::min<uint64_t>(total / 16, 256 << 20); }  // Past it, runs go to disk.
  uint64_t one_request() const { return Half(); }
  uint64_t one_reply() const { return Half(); }
  uint64_t one_transaction() const { return Half(); }
  uint64_t one_script() const { return Half() / 2; }     // Its garbage may take as much again.
  uint64_t one_client() const { return total / 4 * 3; }  // All of those together.

 private:
  uint64_t Half() const { return (total - std::min(kProgramBytes, total / 2)) / 2; }
  uint64_t Between(uint64_t least, uint64_t most) const { return least + (most - least) / kFullScale * cache_scale; }
};

}  // namespace scoria
