#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace scoria::rdb {

// Undoes LZF a piece at a time, which liblzf cannot. Throws CorruptData.
class Inflater {
 public:
  explicit Inflater(uint64_t inflated_bytes) : left_(inflated_bytes) {}

  // Takes the next compressed bytes, cut anywhere. Returns what they add, which lasts until the next call.
  std::string_view Add(std::string_view compressed);
  // Checks that the string was whole.
  void Finish() const;

 private:
  size_t InflateOne(std::string_view items);
  void Spend(size_t bytes);

  uint64_t left_;
  std::string pending_;  // The start of an item.
  std::string window_;   // The latest output, as far back as a copy can reach.
};

}  // namespace scoria::rdb
