#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "encoding/bloom.h"
#include "storage/engine/key.h"

namespace scoria {

// A block is a row once it has a bit set. An operation reads one row in each layer, and writes at most one.
class BloomFilter {
 public:
  struct Options {
    double error_rate;
    uint64_t capacity;
    uint64_t expansion;  // 0 if it must not grow.
  };
  enum class Outcome { kAdded, kSeenBefore, kFull };

  // Throws WrongType. A missing key contains nothing.
  explicit BloomFilter(Key key);

  bool exists() const { return key_.exists(); }
  uint64_t size() const { return size_; }
  const bloom::Header& header() const { return header_; }

  bool MayContain(std::string_view item) const { return MayContainHash(bloom::HashItem(item)); }

  void Create(const Options& options);
  // The filter must exist. Throws LimitExceeded if it needs too many layers.
  Outcome Add(std::string_view item);

 private:
  std::string BlockKey(size_t layer, const bloom::Place& place) const;
  bool MayContainHash(uint64_t hash) const;
  void AddLayer(uint64_t capacity);
  void Save();

  Key key_;
  ObjectId object_;
  uint64_t size_;
  bloom::Header header_;
};

}  // namespace scoria
