// The local clock, as the C library has it. Abseil's zones do not know a POSIX `TZ`, such as JST-9, and take it for
// UTC.
#pragma once

#include <absl/time/civil_time.h>
#include <absl/time/time.h>

#include <vector>

namespace scoria {

absl::CivilSecond LocalTimeAt(absl::Time instant);
// When the clock shows that, earliest first: never if a change of the clocks skips it, and twice if one repeats it.
std::vector<absl::Time> InstantsOf(absl::CivilSecond local);

}  // namespace scoria
