#include "base/system.h"

#include <jemalloc/jemalloc.h>
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#pragma weak mallctl

namespace scoria {
namespace {

namespace fs = std::filesystem;

// The lowest limit on a group or any of its ancestors. A file that is missing or says "max" sets none.
uint64_t LowestLimit(const fs::path& mount, fs::path group, const char* file_name) {
  uint64_t lowest = UINT64_MAX;
  for (;; group = group.parent_path()) {
    if (uint64_t limit = 0; std::ifstream(mount / group.relative_path() / file_name) >> limit) {
      lowest = std::min(lowest, limit);
    }
    if (!group.has_relative_path()) return lowest;
  }
}

}  // namespace

uint64_t PhysicalMemoryBytes() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

uint64_t AvailableMemoryBytes(const std::string& root) {
  uint64_t bytes = PhysicalMemoryBytes();
  std::ifstream groups(root + "/proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string group;
  while (std::getline(groups, id, ':') && std::getline(groups, controllers, ':') && std::getline(groups, group)) {
    if (controllers.empty()) {
      bytes = std::min(bytes, LowestLimit(root + "/sys/fs/cgroup", group, "memory.max"));
    } else if (controllers.find("memory") != std::string::npos) {
      bytes = std::min(bytes, LowestLimit(root + "/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
    }
  }
  return bytes;
}

uint64_t ResidentBytes() {
  uint64_t virtual_pages = 0;
  uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> virtual_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

bool UsesJemalloc() { return &mallctl != nullptr; }

bool ReleaseFreePages() {
  static const std::string control = "arena." + std::to_string(MALLCTL_ARENAS_ALL) + ".purge";
  return UsesJemalloc() && mallctl(control.c_str(), nullptr, nullptr, nullptr, 0) == 0;
}

uint64_t RaiseOpenFileLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{.rlim_cur = limit.rlim_max, .rlim_max = limit.rlim_max};
  return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

void LowerThreadPriority() {
  constexpr int kNiceness = 3;
  const sched_param no_priority{};
  pthread_setschedparam(pthread_self(), SCHED_BATCH, &no_priority);
  setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + kNiceness);
}

}  // namespace scoria
