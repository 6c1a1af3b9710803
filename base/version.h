#pragma once

#include <string_view>

namespace scoria {

std::string_view ScoriaVersion();

// Clients choose their commands by this, and expect three integers.
inline constexpr std::string_view kRedisVersion = "8.4.0";
inline constexpr int kRedisVersionNumber = 0x08'04'00;

}  // namespace scoria
