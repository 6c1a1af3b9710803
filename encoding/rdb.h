// The parts of Redis's RDB format that carry function libraries between servers.
//
//   payload := (0xf5 string)* version:u16 crc64:u64          (both little-endian)
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace scoria {

std::string EncodeFunctionPayload(const std::vector<std::string_view>& sources);

// Trusts no length in it, and inflates no more than `max_bytes`. Throws CorruptData.
std::vector<std::string> DecodeFunctionPayload(std::string_view payload, size_t max_bytes);

}  // namespace scoria
