#include "encoding/backup_segment.h"

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <vector>

#include "base/file_names.h"
#include "base/numbers.h"

namespace scoria {

std::string Segment::Name() const {
  return fmt::format("{}-{}-{}-{}-{}-{}-{}-{}{}", first_us, until_us, hours, era, start, end, parent_era,
                     has_flushes ? "f" : "", follows_gap ? "g" : "");
}

std::optional<Segment> Segment::Parse(std::string_view name) {
  const std::vector<std::string> fields = absl::StrSplit(std::string(name), '-');
  if (fields.size() != 8) return std::nullopt;
  const auto number = [&](size_t field) { return ParseInt64(fields[field]).value_or(0); };
  Segment segment{.first_us = number(0),
                  .until_us = number(1),
                  .hours = number(2),
                  .era = fields[3],
                  .start = static_cast<uint64_t>(number(4)),
                  .end = static_cast<uint64_t>(number(5)),
                  .parent_era = fields[6],
                  .has_flushes = fields[7].starts_with('f'),
                  .follows_gap = fields[7].ends_with('g')};
  if (segment.Name() != name || segment.start > segment.end || !IsPlainFileName(segment.era)) return std::nullopt;
  return segment;
}

}  // namespace scoria
