// Numbers as text, by Redis's rules. A parser takes the whole text or returns nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace scoria {

// Only the canonical spelling: no spaces, plus sign, leading zeros or "-0".
std::optional<int64_t> ParseInt64(std::string_view text);
// Digits alone; leading zeros are allowed.
std::optional<uint64_t> ParseUint64(std::string_view text);

// These take "inf", and refuse NaN and any number that would round to infinity or to zero.
std::optional<double> ParseDouble(std::string_view text);
std::optional<long double> ParseLongDouble(std::string_view text);
// The looser rule for the bound of a range: leading space is skipped, nothing is 0, and a number may round to anything.
std::optional<double> ParseLooseDouble(std::string_view text);

// A score: digits enough to read back the same value, with an exponent only where that is much shorter.
std::string FormatDouble(double value);
// The result of a float increment: never an exponent, and at most 17 decimals.
std::string FormatLongDouble(long double value);

}  // namespace scoria
