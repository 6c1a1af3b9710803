#pragma once

#include <cstdint>
#include <string_view>

#include "server/exec/call.h"

namespace scoria {

// The position of a bit in a string of the greatest size allowed, given in units of `unit_bits`.
inline uint64_t ToBitOffset(const Call& call, std::string_view text, int64_t unit_bits = 1) {
  const int64_t last_byte = std::min(call.txn.max_string_bytes() - 1, INT64_MAX / 8);
  return ToInt64In(text, 0, (last_byte * 8 + 7) / unit_bits, "bit offset is not an integer or out of range") *
         unit_bits;
}

}  // namespace scoria
