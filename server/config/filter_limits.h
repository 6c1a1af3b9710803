// Redis's bounds for a membership filter, whether its figures come from a command or from the settings.
#pragma once

#include <cstdint>

namespace scoria {

inline constexpr int64_t kMaxFilterCapacity = 1 << 30;
inline constexpr int64_t kMaxFilterExpansion = 32768;

constexpr bool IsErrorRate(double rate) { return rate > 0 && rate < 1; }

}  // namespace scoria
