// Positions in anything that is ordered: a list, a sorted set or a tree.
#pragma once

#include <algorithm>
#include <cstdint>

namespace scoria {

enum class End { kFront, kBack };

struct RankRange {
  uint64_t first = 0;
  uint64_t count = 0;

  // From `begin` up to, but not including, `end`. Empty if they are the wrong way round.
  static RankRange Between(uint64_t begin, uint64_t end) { return {begin, end > begin ? end - begin : 0}; }
  uint64_t end() const { return first + count; }

  // What is left after skipping `skip` ranks at one end, and then keeping at most `most`.
  RankRange Slice(End from, uint64_t skip, uint64_t most) const {
    skip = std::min(skip, count);
    most = std::min(most, count - skip);
    return {from == End::kFront ? first + skip : end() - skip - most, most};
  }
  RankRange Take(End from, uint64_t most) const { return Slice(from, 0, most); }
};

// Redis's `start stop`: both are included, a negative one counts from the back, and whatever is outside is cut off.
inline RankRange RanksOfIndexes(int64_t start, int64_t stop, uint64_t size) {
  const auto length = static_cast<int64_t>(size);
  if (start < 0) start = std::max<int64_t>(start + length, 0);
  if (stop < 0) stop += length;
  stop = std::min(stop, length - 1);
  return start > stop ? RankRange{} : RankRange::Between(start, stop + 1);
}

}  // namespace scoria
