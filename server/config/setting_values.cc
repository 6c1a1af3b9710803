#include "server/config/setting_values.h"

#include <algorithm>
#include <charconv>

#include "base/numbers.h"

namespace scoria {
namespace {

struct Unit {
  std::string_view name;
  int64_t bytes;
};
constexpr Unit kUnits[] = {{"", 1},          {"b", 1},        {"k", 1'000},         {"kb", 1 << 10},
                           {"m", 1'000'000}, {"mb", 1 << 20}, {"g", 1'000'000'000}, {"gb", 1 << 30}};

int64_t Within(int64_t value, int64_t min, int64_t max) {
  if (value >= min && value <= max) return value;
  throw ConfigError(fmt::format("argument must be between {} and {} inclusive", min, max));
}

}  // namespace

int64_t ParseIntegerSetting(std::string_view text, int64_t min, int64_t max) {
  const std::optional<int64_t> value = ParseInt64(text);
  if (!value) throw ConfigError("argument couldn't be parsed into an integer");
  return Within(*value, min, max);
}

int64_t ParseBytesSetting(std::string_view text, int64_t min, int64_t max) {
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::optional<uint64_t> count = ParseUint64(text.substr(0, digits));
  const Unit* const unit = std::ranges::find(kUnits, Lowercase(text.substr(digits)), &Unit::name);
  int64_t bytes = 0;
  if (!count || unit == std::end(kUnits) || __builtin_mul_overflow(*count, unit->bytes, &bytes)) {
    throw ConfigError("argument must be a memory value");
  }
  return Within(bytes, min, max);
}

int64_t ParseOctalSetting(std::string_view text, int64_t max) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, 8);
  if (error != std::errc() || end != text.end() || value < 0 || value > max) {
    throw ConfigError(fmt::format("argument must be an octal number up to {:o}", max));
  }
  return value;
}

size_t ParseChoiceSetting(std::string_view text, std::span<const std::string_view> choices) {
  const auto choice = std::ranges::find(choices, Lowercase(text));
  if (choice != choices.end()) return choice - choices.begin();
  throw ConfigError(fmt::format("argument(s) must be one of the following: {}", fmt::join(choices, ", ")));
}

bool ParseFlagSetting(std::string_view text) {
  if (EqualsIgnoringCase(text, "yes")) return true;
  if (EqualsIgnoringCase(text, "no")) return false;
  throw ConfigError("argument must be 'yes' or 'no'");
}

std::string ParseTextSetting(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) throw ConfigError("argument must not contain a zero byte");
  return std::string(text);
}

std::string ParseHostSetting(std::string_view text) {
  if (!text.empty() && !IsHostName(text)) throw ConfigError("argument must be a host's name or address");
  return std::string(text);
}

std::vector<std::string> ParseListSetting(std::string_view text) {
  auto words = SplitWords(text);
  if (!words) throw ConfigError("unbalanced quotes");
  return std::move(*words);
}

}  // namespace scoria
