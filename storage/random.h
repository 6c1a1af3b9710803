#pragma once

#include <cstdint>
#include <string>

namespace scoria {

// Quick, and not for secrets.
uint64_t RandomU64();
uint64_t RandomBelow(uint64_t bound);

// From the operating system's generator.
std::string SecureRandomHex(size_t digits);

}  // namespace scoria
