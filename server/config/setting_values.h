// The kinds of value that settings have. Each function takes an accessor: a generic lambda from a Config to the field.
#pragma once

#include <fmt/format.h>

#include <vector>

#include "base/text.h"
#include "server/config/setting.h"

namespace scoria {

#define FIELD(member) ([](auto& config) -> auto& { return config.member; })

inline constexpr auto kAtStartUp = Setting::Change::kAtStartUp;
inline constexpr auto kChangeable = Setting::Change::kChangeable;

// These throw ConfigError.
int64_t ParseIntegerSetting(std::string_view text, int64_t min, int64_t max);
int64_t ParseBytesSetting(std::string_view text, int64_t min, int64_t max);  // With a unit: k, kb, m, mb, g or gb.
int64_t ParseOctalSetting(std::string_view text, int64_t max);
size_t ParseChoiceSetting(std::string_view text, std::span<const std::string_view> choices);
bool ParseFlagSetting(std::string_view text);
std::string ParseTextSetting(std::string_view text);
std::string ParseHostSetting(std::string_view text);
std::vector<std::string> ParseListSetting(std::string_view text);

template <typename Field, typename Parse, typename Print>
SettingValue Custom(Field field, Parse parse, Print print, bool is_list = false) {
  return {.parse = [=](Config& config, std::string_view text) { field(config) = parse(text); },
          .print = [=](const Config& config) { return std::string(print(field(config))); },
          .is_list = is_list};
}

inline std::string PrintInteger(int64_t value) { return std::to_string(value); }
inline std::string PrintText(const std::string& text) { return text; }

template <typename Field>
SettingValue Integer(Field field, int64_t min, int64_t max = INT64_MAX) {
  return Custom(
      field, [=](std::string_view text) { return ParseIntegerSetting(text, min, max); }, PrintInteger);
}

template <typename Field>
SettingValue Bytes(Field field, int64_t min = 0, int64_t max = INT64_MAX) {
  return Custom(
      field, [=](std::string_view text) { return ParseBytesSetting(text, min, max); }, PrintInteger);
}

template <typename Field>
SettingValue Flag(Field field) {
  return Custom(field, ParseFlagSetting, [](bool value) { return value ? "yes" : "no"; });
}

template <typename Field>
SettingValue Text(Field field) {
  return Custom(field, ParseTextSetting, PrintText);
}

template <typename Field>
SettingValue List(Field field) {
  const auto print = [](const std::vector<std::string>& words) { return fmt::format("{}", fmt::join(words, " ")); };
  return Custom(field, ParseListSetting, print, /*is_list=*/true);
}

// `choices` are in the order of the field's enumerators.
template <typename Field>
SettingValue Choice(Field field, const std::vector<std::string_view>& choices) {
  using Enum = std::remove_reference_t<std::invoke_result_t<Field, Config&>>;
  return Custom(
      field, [=](std::string_view text) { return static_cast<Enum>(ParseChoiceSetting(text, choices)); },
      [=](Enum value) { return choices[static_cast<size_t>(value)]; });
}

}  // namespace scoria
