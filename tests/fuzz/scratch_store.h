#pragma once

#include "storage/engine/limits.h"
#include "storage/engine/store.h"
#include "tests/support/fake_clock.h"
#include "tests/support/paths.h"

namespace scoria {

// Opening a store takes far longer than reading one input, so all inputs share one.
struct ScratchStore {
  static constexpr InlineLimits kFew = {.entries = 4, .value_bytes = 32};  // So that short inputs reach both backings.

  const Limits limits{.memory = {MemoryBudget::kMinimum},
                      .hash = kFew,
                      .set = kFew,
                      .sorted_set = kFew,
                      .set_max_intset_entries = kFew.entries,
                      .list_max_listpack_size = kFew.entries};
  const FakeClock clock{};
  const TempDirectory directory;
  Store store{{.directory = directory.path(), .tuning = {.memory = limits.memory}, .environment = {.clock = &clock}}};
};

// RocksDB's own statics are made during the first call, and so outlive the store.
inline ScratchStore& SharedStore() {
  static ScratchStore shared;
  return shared;
}

}  // namespace scoria
