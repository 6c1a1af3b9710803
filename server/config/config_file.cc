#include "server/config/config_file.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>
#include <vector>

#include "base/text.h"
#include "base/text_file.h"
#include "server/access/user.h"
#include "server/config/setting_values.h"
#include "server/spec/command_error.h"
#include "server/spec/foreign_names.h"

namespace scoria {
namespace {

constexpr int kMaxIncludeDepth = 16;
constexpr std::string_view kStandardInput = "-";

void LoadFile(const std::string& path, Config& config, int depth = 0);

// A pattern may match nothing, but a plain name must exist.
void Include(std::span<const std::string> values, Config& config, int depth) {
  if (values.size() != 1) throw ConfigError("'include' takes one value");
  if (depth >= kMaxIncludeDepth) throw ConfigError("includes are nested too deeply; does a file include itself?");
  glob_t matches{};
  const absl::Cleanup release = [&] { globfree(&matches); };
  glob(values[0].c_str(), GLOB_NOMAGIC, nullptr, &matches);
  for (const char* path : std::span(matches.gl_pathv, matches.gl_pathc)) LoadFile(path, config, depth + 1);
}

// The rules are tried here, so that a mistake is reported with its line.
void DeclareUser(std::span<const std::string> values, Config& config) {
  if (values.empty()) throw ConfigError("'user' needs a name");
  std::string culprit;
  try {
    User(values[0], config.acl_all_channels_by_default).Apply(values.subspan(1), culprit);
  } catch (const AclError& error) {
    throw ConfigError(fmt::format("'user': {} at {}", error.what(), Quote(culprit)));
  }
  config.users.emplace_back(values.begin(), values.end());
}

// The new name may be meant as a secret, and so this is not a setting that CONFIG GET shows. A command that Scoria
// lacks is out of reach already.
void Rename(std::span<const std::string> values, Config& config) try {
  if (values.size() != 2) throw ConfigError("'rename-command' takes a command and its new name, which may be \"\"");
  if (!IsForeignName(values[0])) RenameCommand(config.renames, values[0], values[1]);
} catch (const CommandError& error) {
  throw ConfigError(fmt::format("'rename-command' of {}: {}", Quote(Excerpt(values[0])), error.what()));
}

// A message never repeats a value, which may be a password.
void Apply(const std::string& name, std::span<const std::string> values, Config& config, int depth) {
  if (EqualsIgnoringCase(name, "include")) return Include(values, config, depth);
  if (EqualsIgnoringCase(name, "user")) return DeclareUser(values, config);
  if (EqualsIgnoringCase(name, "rename-command")) return Rename(values, config);
  const Setting* const setting = FindSetting(name);
  if (setting == nullptr)
    throw ConfigError(fmt::format("unknown setting {}", Quote(name.substr(0, std::min<size_t>(name.find('='), 64)))));
  if (values.empty()) throw ConfigError(fmt::format("'{}' needs a value", setting->name));
  if (values.size() > 1 && !setting->value.is_list) {
    throw ConfigError(fmt::format(
        "'{}' takes one value; quote one that has spaces, and put comments on lines of their own", setting->name));
  }
  try {
    const SettingValue& value = setting->value;
    (value.parse_line ? value.parse_line : value.parse)(config, fmt::format("{}", fmt::join(values, " ")));
  } catch (const ConfigError& error) {
    throw ConfigError(fmt::format("'{}': {}", setting->name, error.what()));
  }
}

void LoadFile(const std::string& path, Config& config, int depth) {
  ForEachLine(path, [&](std::string_view line) {
    const std::vector<std::string> words = ParseListSetting(line);
    Apply(words.front(), std::span(words).subspan(1), config, depth);
  });
}

bool IsFlag(const std::string& argument) { return argument.starts_with("--"); }

// A value may start with dashes, as in Redis. But one that names a setting means that the value was left out, and
// taking it would silently drop that setting, which may be the password.
bool NamesSetting(const std::string& argument) {
  if (!IsFlag(argument)) return false;
  const std::string name = Lowercase(argument.substr(2, argument.find_first_of(" \t") - 2));
  return FindSetting(name) != nullptr || name == "user" || name == "include" || name == "rename-command";
}

// Takes one flag and its values from the front, and returns them as the words of a line. The flag's own argument may
// hold values too: "--appendonly yes".
std::vector<std::string> TakeFlag(std::span<const std::string>& arguments) {
  std::vector<std::string> words = ParseListSetting(std::string_view(arguments.front()).substr(2));
  if (words.empty()) throw ConfigError("expected a name after --");
  const bool may_be_bare = EqualsIgnoringCase(words.front(), "save");
  for (arguments = arguments.subspan(1); !arguments.empty(); arguments = arguments.subspan(1)) {
    const bool needs_value = words.size() == 1 && !may_be_bare;
    if (needs_value ? NamesSetting(arguments.front()) : IsFlag(arguments.front())) break;
    words.push_back(arguments.front());
  }
  if (words.size() == 1 && may_be_bare) words.emplace_back();
  return words;
}

// Leaves a word bare if it would be read back as it is.
std::string AsWord(const std::string& word) {
  const std::string quoted = Quote(word);
  const bool plain = !word.empty() && quoted.size() == word.size() + 2 && word.find_first_of(" '") == std::string::npos;
  return plain ? word : quoted;
}

std::vector<std::string> WordsOf(const std::string& text) { return absl::StrSplit(text, ' ', absl::SkipEmpty()); }

std::string LineOf(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) line += (line.empty() ? "" : " ") + AsWord(word);
  return line + '\n';
}

// A deleted user that an included file declares cannot be removed from here, but it can be left unable to log in.
std::string UserLines(std::span<const std::string> declarations, const Config& at_start,
                      const std::multiset<std::string>& included) {
  std::set<std::string> deleted;
  for (const std::vector<std::string>& user : at_start.users) deleted.insert(user[0]);
  std::string lines;
  for (const std::string& line : declarations) {
    const std::vector<std::string> words = WordsOf(line);
    lines += LineOf(words);
    deleted.erase(words.at(1));
  }
  for (const std::string& name : deleted) {
    if (included.contains(name)) lines += LineOf({"user", name, "reset"});
  }
  return lines;
}

}  // namespace

Config ParseCommandLine(std::span<const std::string> arguments) {
  Config config;
  if (!arguments.empty() && !IsFlag(arguments.front()) && arguments.front() != kStandardInput) {
    LoadFile(arguments.front(), config);
    config.config_file = std::filesystem::absolute(arguments.front());
    arguments = arguments.subspan(1);
  }
  if (!arguments.empty() && (arguments.front() == kStandardInput || arguments.back() == kStandardInput)) {
    LoadFile("/dev/stdin", config);
    arguments = arguments.subspan(arguments.front() == kStandardInput ? 1 : 0, arguments.size() - 1);
  }
  while (!arguments.empty()) {
    if (!IsFlag(arguments.front())) throw ConfigError(fmt::format("expected --name, not {}", Quote(arguments.front())));
    try {
      const std::vector<std::string> words = TakeFlag(arguments);
      Apply(words.front(), std::span(words).subspan(1), config, 0);
    } catch (const ConfigError& error) {
      throw ConfigError(fmt::format("on the command line: {}", error.what()));
    }
  }
  return config;
}

void RewriteConfigFile(const Config& config, std::span<const std::string> user_lines) {
  Config on_disk;
  LoadFile(config.config_file, on_disk);

  // What has changed goes at the end, where it overrides any included file too.
  std::set<const Setting*> changed;
  std::string additions;
  for (const Setting& setting : AllSettings()) {
    const std::string value = setting.value.print(config);
    if (value == setting.value.print(on_disk)) continue;
    changed.insert(&setting);
    const std::string name(setting.name);
    const bool has_items = setting.value.is_list && !value.empty();
    additions += has_items ? LineOf(WordsOf(fmt::format("{} {}", name, value))) : LineOf({name, value});
  }

  // Once the file's own declarations are taken out, those of the files that it includes are left.
  std::multiset<std::string> declared;
  for (const std::vector<std::string>& user : on_disk.users) declared.insert(user[0]);
  std::string contents;
  std::ifstream file(config.config_file, std::ios::binary);
  for (std::string line; std::getline(file, line);) {
    const std::vector<std::string> words = ParseListSetting(SignificantPart(line));
    if (words.size() > 1 && EqualsIgnoringCase(words[0], "user")) declared.extract(words[1]);
    else if (words.empty() || !changed.contains(FindSetting(words[0]))) contents += line + '\n';
  }
  additions += UserLines(user_lines, config, declared);
  ReplaceFile(config.config_file, contents + additions);
}

}  // namespace scoria
