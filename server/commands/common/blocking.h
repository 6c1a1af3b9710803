// What the blocking commands have in common.
#pragma once

#include <cstdint>
#include <string_view>

#include "server/exec/call.h"

namespace scoria {

// Each reads a timeout as a deadline for Wait. Zero is no deadline. Seconds may have a fraction.
int64_t DeadlineAfterSeconds(const Call& call, std::string_view timeout);
int64_t DeadlineAfterMilliseconds(const Call& call, std::string_view timeout);

}  // namespace scoria
