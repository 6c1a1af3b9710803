#include "base/numbers.h"

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include <cctype>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <nlohmann/detail/conversions/to_chars.hpp>

namespace scoria {
namespace {

constexpr size_t kMaxLongDoubleChars = 5 * 1024;

template <typename Integer>
std::optional<Integer> ParseInteger(std::string_view text) {
  Integer value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

// The C library defines which spellings Redis takes: a plus sign and hexadecimal among them.
template <typename Float>
std::optional<Float> ParseAsC(std::string_view text, Float (*convert)(const char*, char**)) {
  if (text.empty() || std::isspace(static_cast<unsigned char>(text.front()))) return std::nullopt;
  const std::string terminated(text);
  char* end = nullptr;
  errno = 0;
  const Float value = convert(terminated.c_str(), &end);
  const bool out_of_range = errno == ERANGE && (std::isinf(value) || value == 0);
  if (end != terminated.c_str() + terminated.size() || out_of_range || std::isnan(value)) return std::nullopt;
  return value;
}

// Spells digits x 10^scale.
std::string PlaceDecimalPoint(std::string digits, int scale) {
  const int count = static_cast<int>(digits.size());
  const int exponent = scale + count - 1;
  if (scale >= 0 && exponent < count + 7) return digits.append(scale, '0');
  if (scale < 0 && (scale > -7 || std::abs(exponent) < 4)) {
    return exponent >= 0 ? digits.insert(exponent + 1, ".") : "0." + std::string(-exponent - 1, '0') + digits;
  }
  if (count > 1) digits.insert(1, ".");
  return fmt::format("{}e{:+}", digits, exponent);
}

}  // namespace

std::optional<int64_t> ParseInt64(std::string_view text) {
  if (text.size() > 1 && (text.starts_with('0') || text.starts_with("-0"))) return std::nullopt;
  return ParseInteger<int64_t>(text);
}

std::optional<uint64_t> ParseUint64(std::string_view text) { return ParseInteger<uint64_t>(text); }

std::optional<double> ParseDouble(std::string_view text) {
  double value = 0;
  const auto [end, error] = fast_float::from_chars(text.begin(), text.end(), value);
  if (error == std::errc() && end == text.end() && std::isnormal(value)) return value;
  return ParseAsC(text, std::strtod);
}

std::optional<long double> ParseLongDouble(std::string_view text) {
  if (text.size() >= kMaxLongDoubleChars) return std::nullopt;
  return ParseAsC(text, std::strtold);
}

std::optional<double> ParseLooseDouble(std::string_view text) {
  const std::string terminated(text);
  char* end = nullptr;
  const double value = std::strtod(terminated.c_str(), &end);
  return *end == '\0' && !std::isnan(value) ? std::optional(value) : std::nullopt;
}

std::string FormatDouble(double value) {
  if (std::isnan(value)) return "nan";
  if (std::signbit(value)) return "-" + FormatDouble(-value);
  if (std::isinf(value)) return "inf";
  if (value <= 0x1p62 && value == std::floor(value)) return std::to_string(static_cast<int64_t>(value));

  // Redis's digits are Grisu2's, which for about one number in 400 are not the shortest. This one agrees with it.
  char digits[32];
  int count = 0;
  int scale = 0;
  nlohmann::detail::dtoa_impl::grisu2(digits, count, scale, value);
  return PlaceDecimalPoint(std::string(digits, count), scale);
}

std::string FormatLongDouble(long double value) {
  std::string text(kMaxLongDoubleChars, '\0');
  text.resize(std::snprintf(text.data(), text.size(), "%.17Lf", value));
  if (!std::isfinite(value)) return text;
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  return text == "-0" ? "0" : text;
}

}  // namespace scoria
