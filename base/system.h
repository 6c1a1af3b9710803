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

// RocksDB keeps every table file open, beside the clients' sockets. Returns the new limit.
uint64_t RaiseOpenFileLimit();

// When the cores are full, this thread gets about half the share of another, and does not preempt one as it wakes.
// The threads that it starts inherit that, unless a ThreadGroup starts them. It cannot be undone, and is a hint: the
// system may refuse it.
void LowerThreadPriority();

}  // namespace scoria
