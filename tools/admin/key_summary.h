// Reads keys from a live server a page at a time, so that no request holds it up, and no value need fit in memory.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tools/admin/remote.h"

namespace scoria {

inline constexpr std::string_view kNoSuchKey = "none";

// What is the same on any two servers that hold the same key, however each encodes it. Each digest is a sum of hashes,
// so the order in which members come does not matter.
struct KeySummary {
  std::string type;
  uint64_t value = 0;
  int64_t deadline_ms = -1;
  uint64_t field_deadlines = 0;
  uint64_t groups = 0;
  bool is_torn = false;  // Its type changed while it was read.

  uint64_t bytes = 0;
  uint64_t longest_member = 0;   // A field, or a member of a set or a sorted set.
  uint64_t longest_element = 0;  // Any other part of a collection.
};

class KeyReader {
 public:
  explicit KeyReader(Remote& server);

  // Of keys in the selected database.
  std::vector<KeySummary> Read(const std::vector<std::string>& keys);
  // Before 7.0, Redis gives only the time that is left, and so a deadline is off by the delay of the reply.
  bool has_exact_deadlines() const { return has_exact_deadlines_; }

 private:
  class Walk;

  Remote& server_;
  bool has_exact_deadlines_;
  bool has_field_deadlines_;
};

}  // namespace scoria
