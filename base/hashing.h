#pragma once

#include <cstdint>
#include <string_view>

namespace scoria {

// XXH3, 64 bits. Its results are stored and shown to clients, so the function can never change.
uint64_t HashBytes(std::string_view bytes, uint64_t seed);

// For tables in memory. The seed is chosen when the process starts, so clients cannot plan collisions.
uint64_t HashForTable(std::string_view bytes);

}  // namespace scoria
