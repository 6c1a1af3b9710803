// What the operating system says of this process and its machine, and what the process asks of it.
#pragma once

#include <cstdint>
#include <string>

namespace scoria {

uint64_t PhysicalMemoryBytes();
// The machine's memory, or the limit of the process's control group if that is less. Tests pass their own `root`.
uint64_t AvailableMemoryBytes(const std::string& root = "");
// The cores that the process may run on, or as many as its control group's quota keeps busy if that is fewer.
unsigned AvailableCores(const std::string& root = "");

uint64_t ResidentBytes();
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

// RocksDB keeps every table file open, beside the clients' sockets. Returns the new limit.
uint64_t RaiseOpenFileLimit();

// When the cores are full, this thread gets about half the share of another, and does not preempt one as it wakes.
// The threads that it starts inherit that, unless a ThreadGroup starts them. It cannot be undone, and is a hint: the
// system may refuse it.
void LowerThreadPriority();

}  // namespace scoria
