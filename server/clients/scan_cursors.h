#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <unordered_map>

#include "base/mutex.h"

namespace scoria {

// How far a SCAN has come.
struct ScanProgress {
  std::string position;
  // The keys that the database had when it began, less the COUNT of each page since. Below zero it is overdue.
  int64_t keys_left = 0;
};

// SCAN's cursors. A position among keys in byte order does not fit in an integer, so each cursor is a random name
// for an entry in this bounded table. Used and unused entries are each sure of half of it. So a scan that pauses
// outlasts any number of steps by others, and no number of abandoned scans keeps a page from being asked for again.
// Thread-safe.
class ScanCursors {
 public:
  explicit ScanCursors(size_t max_bytes = 4 << 20) : max_bytes_(max_bytes) {}

  uint64_t Save(ScanProgress progress);
  std::optional<ScanProgress> Resume(uint64_t cursor);

 private:
  struct Queue {
    std::list<uint64_t> cursors;  // Oldest first.
    size_t bytes = 0;
  };
  struct Entry {
    ScanProgress progress;
    std::list<uint64_t>::iterator place;
    bool used = false;
  };

  const size_t max_bytes_;
  Mutex mutex_;
  std::unordered_map<uint64_t, Entry> entries_ ABSL_GUARDED_BY(mutex_);
  Queue unused_ ABSL_GUARDED_BY(mutex_);
  Queue used_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace scoria
