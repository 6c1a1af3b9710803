// The sizes that things would have in one of Redis's listpacks, on which some of its replies depend.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/numbers.h"

namespace scoria {

inline constexpr uint64_t kEmptyListpackBytes = 7;

// An entry is a tag, the element, and its own length again.
inline uint64_t ListpackEntryBytes(int64_t number) {
  const auto fits = [&](int bits) { return number >> (bits - 1) == 0 || number >> (bits - 1) == -1; };
  return number >= 0 && fits(8) ? 2 : fits(13) ? 3 : fits(16) ? 4 : fits(24) ? 5 : fits(32) ? 6 : 10;
}

inline uint64_t ListpackEntryBytes(std::string_view element) {
  if (const std::optional<int64_t> number = ParseInt64(element)) return ListpackEntryBytes(*number);
  const uint64_t tagged = element.size() + (element.size() < 64 ? 1 : element.size() < 4096 ? 2 : 5);
  return tagged + (tagged < 128 ? 1 : tagged < 16384 ? 2 : 3);
}

}  // namespace scoria
