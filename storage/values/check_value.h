// The part of the whole-store check that knows the data types. Everything here throws CorruptData at the first problem,
// with words that follow the name of a key.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "base/hashing.h"
#include "encoding/bytes.h"
#include "encoding/metadata.h"

namespace scoria {

class Disk;

// Reads every row of a key's value.
void CheckValue(const Disk& disk, uint64_t member_hash_seed, const Metadata& metadata);

inline void Verify(bool holds, const char* problem) {
  if (!holds) throw CorruptData(problem);
}

inline void VerifyCount(std::string_view things, uint64_t found, uint64_t expected) {
  if (found != expected) throw CorruptData(fmt::format("it has {} {}, but should have {}", found, things, expected));
}

// Stands for a collection in any order, so that two can be compared in one pass over each and in constant memory.
class Fingerprint {
 public:
  void Add(std::string_view key, std::string_view value = {}) { sum_ += HashBytes(key, HashBytes(value, 0)); }
  bool operator==(const Fingerprint&) const = default;

 private:
  uint64_t sum_ = 0;
};

}  // namespace scoria
