#include "base/allocator.h"

#include <jemalloc/jemalloc.h>

#include <algorithm>
#include <atomic>
#include <string>
#include <vector>

#include "base/system.h"

#pragma weak mallctl

namespace scoria {
namespace {

constexpr unsigned kInitialArenas = 2;  // As `malloc_conf` says.
constexpr unsigned kMaxArenas = 32;

std::vector<unsigned> MakeArenas() {
  std::vector<unsigned> arenas;
  for (unsigned arena = 0; arena < kInitialArenas; ++arena) arenas.push_back(arena);
  for (const unsigned wanted = std::min(AvailableCores(), kMaxArenas); arenas.size() < wanted;) {
    unsigned arena = 0;
    size_t size = sizeof arena;
    if (mallctl("arenas.create", &arena, &size, nullptr, 0) != 0) break;
    arenas.push_back(arena);
  }
  return arenas;
}

}  // namespace

bool UsesJemalloc() { return &mallctl != nullptr; }

AllocatorUsage MeasureAllocator() {
  if (!UsesJemalloc()) return {};
  uint64_t epoch = 1;
  mallctl("epoch", nullptr, nullptr, &epoch, sizeof epoch);  // Brings the figures up to date.
  const auto read = [](const char* name) {
    size_t bytes = 0;
    size_t size = sizeof bytes;
    mallctl(name, &bytes, &size, nullptr, 0);
    return bytes;
  };
  return {read("stats.allocated"), read("stats.active"), read("stats.resident")};
}

bool ReleaseFreePages() {
  static const std::string control = "arena." + std::to_string(MALLCTL_ARENAS_ALL) + ".purge";
  return UsesJemalloc() && mallctl(control.c_str(), nullptr, nullptr, nullptr, 0) == 0;
}

void RestartAllocatorThread() {
  bool runs = true;
  if (UsesJemalloc()) mallctl("background_thread", nullptr, nullptr, &runs, sizeof runs);
}

void JoinNextArena() {
  if (!UsesJemalloc()) return;
  static const std::vector<unsigned> arenas = MakeArenas();
  static std::atomic<size_t> turn = 0;
  unsigned arena = arenas[turn++ % arenas.size()];
  mallctl("thread.arena", nullptr, nullptr, &arena, sizeof arena);
}

}  // namespace scoria
