#include "encoding/json/scalars.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace scoria::json {
namespace {

// The characters that have an escape of one letter, and those letters.
constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t";
constexpr std::string_view kEscapeLetters = "\"\\bfnrt";

template <typename T, typename... Format>
std::string_view Print(std::span<char> buffer, T number, Format... format) {
  return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), number, format...).ptr};
}

void AppendFloat(std::string& out, double number) {
  char buffer[32];
  if (number == 0 || (std::abs(number) >= 1e-5 && std::abs(number) < 1e16)) {
    out += Print(buffer, number, std::chars_format::fixed);
    if (number == std::trunc(number)) out += ".0";
    return;
  }
  const std::string_view text = Print(buffer, number, std::chars_format::scientific);
  const size_t sign = text.find('e') + 1;
  out += text.substr(0, text[sign] == '-' ? sign + 1 : sign);
  out += text.substr(text.find_first_not_of('0', sign + 1));
}

template <typename T>
bool ReadsAs(std::string_view text, T& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

}  // namespace

double AsDouble(Number number) {
  return std::visit([](auto value) { return static_cast<double>(value); }, number);
}

void AppendNumber(std::string& out, Number number) {
  char buffer[24];
  if (const auto* const integer = std::get_if<int64_t>(&number)) out += Print(buffer, *integer);
  else if (const auto* const large = std::get_if<uint64_t>(&number)) out += Print(buffer, *large);
  else AppendFloat(out, std::get<double>(number));
}

Number ReadNumber(std::string_view canonical) {
  if (int64_t integer = 0; ReadsAs(canonical, integer)) return integer;
  if (uint64_t large = 0; ReadsAs(canonical, large)) return large;
  double real = 0;
  ReadsAs(canonical, real);
  return real;
}

void AppendString(std::string& out, std::string_view bytes) {
  const auto needs_escape = [](char c) { return static_cast<uint8_t>(c) < ' ' || c == '"' || c == '\\'; };
  out += '"';
  while (true) {
    const size_t plain = std::ranges::find_if(bytes, needs_escape) - bytes.begin();
    out += bytes.substr(0, plain);
    if (plain == bytes.size()) break;
    if (const size_t known = kEscaped.find(bytes[plain]); known != std::string_view::npos) {
      out += {'\\', kEscapeLetters[known]};
    } else {
      out += fmt::format("\\u{:04x}", int{bytes[plain]});
    }
    bytes.remove_prefix(plain + 1);
  }
  out += '"';
}

std::string Quoted(std::string_view bytes) {
  std::string quoted;
  AppendString(quoted, bytes);
  return quoted;
}

size_t Unquote(std::span<char> canonical) {
  size_t length = 0;
  for (size_t i = 1; i + 1 < canonical.size(); ++i) {
    char c = canonical[i];
    if (c == '\\' && canonical[++i] == 'u') {
      std::from_chars(&canonical[i + 1], &canonical[i + 5], c, 16);
      i += 4;
    } else if (c == '\\') {
      c = kEscaped.at(kEscapeLetters.find(canonical[i]));
    }
    canonical[length++] = c;
  }
  return length;
}

}  // namespace scoria::json
