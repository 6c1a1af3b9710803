#pragma once

#include <cstdint>

namespace scoria {

// Whether the allocator is jemalloc. It is not in the tests, nor under a sanitizer.
bool UsesJemalloc();
// jemalloc's own figures. Without it they are all 0.
struct AllocatorUsage {
  uint64_t allocated = 0;
  uint64_t active = 0;  // The pages that hold that.
  uint64_t resident = 0;
};
AllocatorUsage MeasureAllocator();
// Has jemalloc give its unused pages back to the system now. Returns false if that fails.
bool ReleaseFreePages();
// jemalloc returns pages on a thread of its own, which a fork leaves behind.
void RestartAllocatorThread();
// For a thread that allocates much. Threads start in two arenas, since each holds back memory, but many cores would
// queue for those. So callers take turns at one arena for each core.
void JoinNextArena();

}  // namespace scoria
