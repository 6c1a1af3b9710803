// Instants as people type and read them, in microseconds since the Unix epoch.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace scoria {

// ISO 8601, with or without its punctuation, a T, the seconds and an offset. With no offset it is local. Throws
// std::runtime_error, also for a local time that a change of the clocks skips or repeats.
int64_t ParseInstant(std::string_view text);

// In UTC, as ParseInstant takes it.
std::string FormatInstant(int64_t time_us);

}  // namespace scoria
