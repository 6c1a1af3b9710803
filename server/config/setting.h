// One table of settings drives the config file, the flags, CONFIG and docs/configuration.md.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "base/errors.h"
#include "server/config/config.h"

namespace scoria {

// How a setting's text maps to a field of Config.
struct SettingValue {
  std::function<void(Config&, std::string_view)> parse;  // Throws ConfigError, with the cause.
  std::function<std::string(const Config&)> print;
  bool is_list = false;  // In a file it takes several words, which are joined with spaces.
  std::function<void(Config&, std::string_view)> parse_line;  // If set, a file or a flag uses it instead of `parse`.
};

struct Setting {
  enum class Change { kChangeable, kAtStartUp };
  enum class Use { kTakesEffect, kIgnored, kRefused };

  std::string_view name;
  SettingValue value;
  std::string_view help;
  Change change = Change::kChangeable;
  std::string_view alias;
  Use use = Use::kTakesEffect;
};

std::span<const Setting> AllSettings();
// By name or alias, in any case. Null if there is none.
const Setting* FindSetting(std::string_view name);
// Whether the value of a setting with this name must be kept out of logs.
bool IsSecretSetting(std::string_view name);

}  // namespace scoria
