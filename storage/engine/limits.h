#pragma once

#include <cstdint>
#include <utility>

#include "storage/rocks/budget.h"

namespace scoria {

inline constexpr uint64_t kMaxKeyBytes = 8 << 20;  // Of members too: RocksDB copies row keys into its indexes.

// A collection stays in its key's row until it passes either figure.
struct InlineLimits {
  int64_t entries = 128;
  int64_t value_bytes = 64;

  bool Allow(uint64_t size, uint64_t new_value_bytes) const {
    return std::cmp_less_equal(size, entries) && std::cmp_less_equal(new_value_bytes, value_bytes);
  }
};

// The settings that a transaction works under.
struct Limits {
  MemoryBudget memory;
  InlineLimits hash;
  InlineLimits set;
  InlineLimits sorted_set;
  int64_t set_max_intset_entries = 512;
  int64_t list_max_listpack_size = -2;
  int64_t stream_node_max_entries = 100;
  int64_t stream_node_max_bytes = 4096;
  int64_t hll_sparse_max_bytes = 3000;
  int64_t max_string_bytes = 512 << 20;
};

}  // namespace scoria
