#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <unordered_map>

#include "base/mutex.h"

namespace scoria {

// SCAN's cursors. A position among keys in byte order does not fit in an integer, so each cursor is a random name
// for an entry in this bounded table. Those that have been used make way first, so that a scan that pauses
// outlasts any number of steps by others. Thread-safe.
class ScanCursors {
 public:
  explicit ScanCursors(size_t max_bytes = 4 << 20) : max_bytes_(max_bytes) {}

  uint64_t Save(std::string position);
  std::optional<std::string> Resume(uint64_t cursor);

 private:
  struct Entry {
    std::string position;
    std::list<uint64_t>::iterator place;
    bool used = false;
  };

  const size_t max_bytes_;
  Mutex mutex_;
  size_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  std::unordered_map<uint64_t, Entry> entries_ ABSL_GUARDED_BY(mutex_);
  std::list<uint64_t> unused_ ABSL_GUARDED_BY(mutex_);  // Both oldest first.
  std::list<uint64_t> used_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace scoria
