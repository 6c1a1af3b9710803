// What DUMP and FUNCTION DUMP give: a body, the version that it needs, and a checksum.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace scoria::rdb {

inline constexpr size_t kPayloadTrailerBytes = 10;

std::string SealPayload(std::string body, uint64_t version);
// Returns the body. Throws CorruptData, in Redis's words.
std::string_view OpenPayload(std::string_view payload);
// Of one that opens.
uint64_t VersionOfPayload(std::string_view payload);

std::string EncodeFunctionPayload(const std::vector<std::string_view>& sources);
// Trusts no length in it, and inflates little more than `max_bytes`. Throws CorruptData.
std::vector<std::string> DecodeFunctionPayload(std::string_view payload, size_t max_bytes);

}  // namespace scoria::rdb
