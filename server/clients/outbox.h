#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <string>
#include <string_view>

#include "encoding/system_rows.h"

namespace scoria {

// A client's replies and pushes, in order. Each is held back until the commit group that it depends on is logged, which
// is all there is to invariant I2. Thread-safe.
class Outbox {
 public:
  void Append(std::string_view bytes, GroupId depends_on);
  // The same, but takes the string itself if it is large.
  void Adopt(std::string& bytes, GroupId depends_on);

  // Moves some of what may be sent into `out`, which must be empty. Returns the group that must be logged before there
  // is any more to send, or 0.
  GroupId Take(GroupId logged, std::string& out);

  size_t bytes() const { return bytes_.load(std::memory_order_relaxed); }

 private:
  struct Segment {
    GroupId depends_on;
    std::string bytes;
  };

  void AddBytes(size_t delta) { bytes_.store(bytes() + delta, std::memory_order_relaxed); }

  std::mutex mutex_;
  std::deque<Segment> segments_;
  std::atomic<size_t> bytes_ = 0;
};

}  // namespace scoria
