#include "base/system.h"

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <vector>

namespace scoria {
namespace {

namespace fs = std::filesystem;

// The folders of the process's control groups for one controller, in either version, and of all their ancestors.
std::vector<fs::path> ControlGroups(const std::string& root, const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream groups(root + "/proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string name;
  while (std::getline(groups, id, ':') && std::getline(groups, controllers, ':') && std::getline(groups, name)) {
    if (!controllers.empty() && ("," + controllers + ",").find("," + controller + ",") == std::string::npos) continue;
    const fs::path mount = fs::path(root + "/sys/fs/cgroup") / (controllers.empty() ? "" : controller);
    for (fs::path group = name;; group = group.parent_path()) {
      folders.push_back(mount / group.relative_path());
      if (!group.has_relative_path()) break;
    }
  }
  return folders;
}

}  // namespace

uint64_t PhysicalMemoryBytes() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

// A file that is missing, or says "max" or -1, sets no limit.
uint64_t AvailableMemoryBytes(const std::string& root) {
  uint64_t bytes = PhysicalMemoryBytes();
  for (const fs::path& group : ControlGroups(root, "memory")) {
    for (const char* const file : {"memory.max", "memory.limit_in_bytes"}) {
      if (uint64_t limit = 0; std::ifstream(group / file) >> limit) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

unsigned AvailableCores(const std::string& root) {
  cpu_set_t allowed;
  int64_t cores =
      sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
  for (const fs::path& group : ControlGroups(root, "cpu")) {
    int64_t quota_us = 0;
    int64_t period_us = 0;
    if (!(std::ifstream(group / "cpu.max") >> quota_us >> period_us)) {
      std::ifstream(group / "cpu.cfs_quota_us") >> quota_us;
      std::ifstream(group / "cpu.cfs_period_us") >> period_us;
    }
    if (quota_us > 0 && period_us > 0) cores = std::min(cores, (quota_us + period_us - 1) / period_us);
  }
  return static_cast<unsigned>(cores);
}

uint64_t ResidentBytes() {
  uint64_t virtual_pages = 0;
  uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> virtual_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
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
  setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, getpid()) + kNiceness);  // However often it is called.
}

}  // namespace scoria
