#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <string>

#include "base/mutex.h"
#include "server/access/selector.h"

namespace scoria {

// ACL LOG. Thread-safe.
class DenialLog {
 public:
  struct Entry {
    Denial denial;
    std::string_view context;  // "toplevel", "multi" or "lua".
    std::string username;
    std::string client_info;
    int64_t updated_ms;
    int64_t created_ms = updated_ms;
    uint64_t count = 1;
    uint64_t id = 0;
  };

  // A denial like a recent one only raises that one's count.
  void Record(Entry entry, size_t max_entries);
  std::deque<Entry> entries() const;  // Newest first.
  uint64_t total(Denial::Reason reason) const;
  void Clear();

 private:
  mutable Mutex mutex_;
  std::deque<Entry> entries_ ABSL_GUARDED_BY(mutex_);
  uint64_t next_id_ ABSL_GUARDED_BY(mutex_) = 0;
  std::array<uint64_t, 4> totals_ ABSL_GUARDED_BY(mutex_){};
};

}  // namespace scoria
