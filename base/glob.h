// Redis's patterns: * for any bytes, ? for one, [a-c] and [^a-c] for one of a class, and \ to take a byte literally.
#pragma once

#include <string>
#include <string_view>

namespace scoria {

// Takes no memory, and at worst time proportional to the product of the two lengths.
bool GlobMatches(std::string_view pattern, std::string_view text);

// The bytes that every match begins with.
std::string GlobPrefix(std::string_view pattern);

}  // namespace scoria
