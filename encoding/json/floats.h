// The binary formats in which RedisJSON keeps an array of floats. Scoria keeps the digits that RedisJSON would print.
#pragma once

#include <cstdint>
#include <optional>

namespace scoria::json {

struct FloatFormat {
  int precision;  // In bits, counting the leading one that is not stored.
  int exponent_bits;

  bool operator==(const FloatFormat&) const = default;

  int bytes() const { return (precision + exponent_bits) / 8; }
  // The bits of an infinity or a NaN give a number that Shorten refuses.
  double Decode(uint64_t bits) const;
  // Rounds to this format, and then to the fewest decimal digits that tell the result from its neighbours. Returns
  // nothing if the number is too large.
  std::optional<double> Shorten(double number) const;
};

inline constexpr FloatFormat kBrainFloat16 = {8, 8};
inline constexpr FloatFormat kFloat16 = {11, 5};
inline constexpr FloatFormat kFloat32 = {24, 8};
inline constexpr FloatFormat kFloat64 = {53, 11};

}  // namespace scoria::json
