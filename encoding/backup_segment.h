// A segment of the archive is whole records of one era, byte for byte as replicas get them. All else that is known of
// it is in its name, so that one listing shows what can be restored:
//
//   name  := first_us "-" until_us "-" hours "-" era "-" start "-" end "-" parent_era "-" flag*
//   flag  := "f"    it holds a FLUSHALL, FLUSHDB or SWAPDB
//          | "g"    the server knew that the archive lacks the records before it
//
// `parent_era` is left out unless the segment is the first of its era.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "encoding/backup_manifest.h"

namespace scoria {

struct Segment {
  int64_t first_us = 0;  // The time of its first record; `until_us`, if it has none.
  int64_t until_us = 0;  // No record after it was committed by then.
  int64_t hours = 0;     // For how long the server wants the archive kept.
  std::string era;
  uint64_t start = 0;  // Offsets.
  uint64_t end = 0;
  std::string parent_era;
  bool has_flushes = false;
  bool follows_gap = false;

  uint64_t bytes() const { return end - start; }
  HistoryPosition origin() const { return {parent_era.empty() ? era : parent_era, start}; }

  std::string Name() const;
  static std::optional<Segment> Parse(std::string_view name);
};

}  // namespace scoria
