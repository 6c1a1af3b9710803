#include "encoding/json/floats.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace scoria::json {
namespace {

int MaxExponent(FloatFormat format) { return (1 << (format.exponent_bits - 1)) - 1; }

// To the nearest, and at a tie to the even one.
double RoundTo(FloatFormat format, double number) {
  const int last_place = std::max(std::ilogb(number), 1 - MaxExponent(format)) - (format.precision - 1);
  return std::ldexp(std::nearbyint(std::ldexp(number, -last_place)), last_place);
}

template <typename T, typename... Precision>
double ThroughDecimal(T number, Precision... precision) {
  char text[32];
  const char* const end = std::to_chars(text, std::end(text), number, std::chars_format::scientific, precision...).ptr;
  double result = 0;
  std::from_chars(text, end, result);
  return result;
}

}  // namespace

double FloatFormat::Decode(uint64_t bits) const {
  const uint64_t leading_one = uint64_t{1} << (precision - 1);
  const int exponent = static_cast<int>(bits / leading_one % (1 << exponent_bits));
  const uint64_t significand = bits % leading_one + (exponent > 0 ? leading_one : 0);
  const double magnitude = std::ldexp(significand, std::max(exponent, 1) - MaxExponent(*this) - (precision - 1));
  return bits >> (precision + exponent_bits - 1) ? -magnitude : magnitude;
}

std::optional<double> FloatFormat::Shorten(double number) const {
  if (!std::isfinite(number)) return std::nullopt;
  const double rounded = RoundTo(*this, number);
  if (std::ilogb(rounded) > MaxExponent(*this)) return std::nullopt;
  if (*this == kFloat32) return ThroughDecimal(static_cast<float>(rounded));
  if (*this == kFloat64 || rounded == std::trunc(rounded)) return rounded;
  for (int decimals = 0;; ++decimals) {
    if (const double shorter = ThroughDecimal(rounded, decimals); RoundTo(*this, shorter) == rounded) return shorter;
  }
}

}  // namespace scoria::json
