#pragma once

#include <atomic>
#include <cstdint>

#include "base/memory_account.h"
#include "base/mutex.h"
#include "storage/rocks/budget.h"

namespace scoria {

class Store;
struct Config;

// Keeps the process within `maxmemory`, by giving the caches what everything else leaves. It goes by two figures. The
// clients' account says what is about to be used. Resident memory says what has been, which takes in what nobody
// counts: compactions, fragmentation, OpenSSL and the program itself. Thread-safe.
class MemoryGovernor {
 public:
  struct Usage {
    uint64_t resident;
    uint64_t hot_tier;
    uint64_t block_cache;
    uint64_t needed;  // What is resident, less the caches, which could be given back.
    uint64_t peak_needed;
    uint64_t resident_at_start;
  };

  MemoryGovernor(Store& store, MemoryAccount& account);

  void Configure(const Config& config);
  // Call it every few milliseconds.
  void Step();
  Usage Measure();

 private:
  uint64_t ScaleFor(const Usage& usage) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Store& store_;
  MemoryAccount& account_;
  const uint64_t resident_at_start_;
  std::atomic<uint64_t> peak_needed_ = 0;
  Mutex mutex_;
  int64_t maxmemory_ ABSL_GUARDED_BY(mutex_) = 0;
  MemoryBudget budget_ ABSL_GUARDED_BY(mutex_);
  uint64_t least_resident_ ABSL_GUARDED_BY(mutex_) = 0;  // Since free pages were last released.
};

}  // namespace scoria
