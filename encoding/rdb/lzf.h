#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace scoria::rdb {

// Feeds liblzf a piece at a time, since a string may be larger than memory. Throws CorruptData.
class Inflater {
 public:
  explicit Inflater(uint64_t inflated_bytes) : left_(inflated_bytes) {}

  // Takes the next compressed bytes, cut anywhere. Returns what they add, which lasts until the next call.
  std::string_view Add(std::string_view compressed);
  // Checks that the string was whole.
  void Finish() const;

 private:
  uint64_t left_;
  std::string pending_;  // The start of an item.
  std::string output_;
};

}  // namespace scoria::rdb
