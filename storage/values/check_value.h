// The part of the whole-store check that knows the data types. Everything here throws CorruptData at the first problem,
// with words that follow the name of a key.
#pragma once

#include <fmt/core.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/hashing.h"
#include "encoding/bytes.h"
#include "encoding/metadata.h"
#include "storage/rocks/disk.h"
#include "storage/values/check_tree.h"

namespace scoria {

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

// Reads every row of one key's value. The type's own check walks it with these methods, which count the rows that they
// visit; any other row under the same object is a stray.
class ValueChecker {
 public:
  ValueChecker(const Disk& disk, uint64_t member_hash_seed, const Metadata& metadata)
      : disk(disk), metadata(metadata), member_hash_seed_(member_hash_seed) {}

  void Run();

  bool has_rows() const {
    return metadata.backing == Backing::kRows || metadata.backing == Backing::kRegisterRows ||
           metadata.backing == Backing::kWideRows;
  }
  // Whoever walks rows by hand counts them too.
  DiskCursor Rows(Family family) const { return disk.Scan(RowsStartingWith(RowPrefix(family, metadata.object))); }
  uint64_t& used_rows(Family family) { return used_rows_[static_cast<size_t>(family)]; }

  // Returns the number of elements.
  uint64_t WalkTree(Family family, uint64_t tree, std::string_view root, ElementVisitor visit);
  Fingerprint FingerprintOfTree(Family family, uint64_t tree, std::string_view root);
  void WalkMembers(Family family, ElementVisitor visit);
  // Visits the rows of one layer of a filter.
  void WalkLayer(Family family, uint64_t layer, uint64_t rows, uint64_t row_bytes,
                 absl::FunctionRef<void(std::string_view)> visit);

  const Disk& disk;
  const Metadata& metadata;

 private:
  uint64_t WalkMemberRows(Family family, ElementVisitor visit);
  uint64_t WalkPackedMembers(ElementVisitor visit) const;
  void CheckForStrayRows();

  const uint64_t member_hash_seed_;
  std::array<uint64_t, kFamilies.size()> used_rows_{};
};

}  // namespace scoria
