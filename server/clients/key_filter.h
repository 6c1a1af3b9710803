#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/hashing.h"

namespace scoria {

// Counts the names in a table by their hash, so that a writer can tell without the table's mutex that its key is not
// there. Otherwise one blocked, watching or tracking client would make every write take that mutex.
//
// The table's mutex covers changes. Anybody may ask, and is sure to see a name that was added under a lock that it
// holds.
class KeyFilter {
 public:
  // Past about this many names, most others seem to be present too.
  explicit KeyFilter(size_t slots = 1 << 14) : counts_(slots) {}

  void Add(std::string_view name) {
    ++counts_[SlotOf(name)];
    ++size_;
  }
  void Remove(std::string_view name) {
    --counts_[SlotOf(name)];
    --size_;
  }
  bool MayContain(std::string_view name) const { return size_ != 0 && counts_[SlotOf(name)] != 0; }
  size_t size() const { return size_; }

 private:
  size_t SlotOf(std::string_view name) const { return HashForTable(name) % counts_.size(); }

  std::vector<std::atomic<uint32_t>> counts_;
  std::atomic<size_t> size_ = 0;
};

// The same, for whether a key starts with any of a table's prefixes.
class PrefixFilter {
 public:
  void Add(std::string_view prefix) {
    prefix = prefix.substr(0, kMaxLength);
    prefixes_.Add(prefix);
    if (with_length_[prefix.size()]++ == 0) lengths_ |= uint64_t{1} << prefix.size();
  }
  void Remove(std::string_view prefix) {
    prefix = prefix.substr(0, kMaxLength);
    prefixes_.Remove(prefix);
    if (--with_length_[prefix.size()] == 0) lengths_ &= ~(uint64_t{1} << prefix.size());
  }
  bool MayMatch(std::string_view key) const {
    for (uint64_t lengths = lengths_; lengths != 0; lengths &= lengths - 1) {
      if (prefixes_.MayContain(key.substr(0, std::countr_zero(lengths)))) return true;
    }
    return false;
  }

 private:
  static constexpr size_t kMaxLength = 63;

  KeyFilter prefixes_{1 << 12};
  std::array<size_t, kMaxLength + 1> with_length_{};
  std::atomic<uint64_t> lengths_ = 0;  // A bit for each length in use.
};

}  // namespace scoria
