// Redis's patterns: * for any bytes, ? for one, [a-c] and [^a-c] for one of a class, and \ to take a byte literally.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace scoria {

// Takes time in proportion to the sum of the two lengths, unless a long run between two stars has a ? or a class. That
// takes a step for each byte of the text and each 64 elements of the run.
bool GlobMatches(std::string_view pattern, std::string_view text);

// Roughly that, at worst.
inline uint64_t GlobSteps(uint64_t pattern_bytes, uint64_t text_bytes) { return (1 + pattern_bytes / 64) * text_bytes; }

// The bytes that every match begins with.
std::string GlobPrefix(std::string_view pattern);

}  // namespace scoria
