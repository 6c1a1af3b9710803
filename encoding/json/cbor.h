#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace scoria::json {

// Reads the CBOR (RFC 8949) that RedisJSON saves: items of definite length, among them the little-endian typed arrays
// of RFC 8746 and, under tag 65536, arrays of bfloat16. The result is for Parse to check. Throws CorruptData, or
// LimitExceeded if it would be longer than `max_bytes`.
std::string FromCbor(std::string_view cbor, uint64_t max_bytes);

}  // namespace scoria::json
