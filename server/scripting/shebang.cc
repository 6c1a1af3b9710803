#include "server/scripting/shebang.h"

#include <algorithm>
#include <array>
#include <span>
#include <sstream>

#include "base/text.h"
#include "server/spec/command_error.h"

namespace scoria {
namespace {

constexpr auto kFlagNames =
    std::to_array<std::string_view>({"no-writes", "allow-oom", "allow-stale", "no-cluster", "allow-cross-slot-keys"});

std::vector<std::string> WordsOfFirstLine(std::string_view source, std::string_view if_invalid) {
  const size_t end = source.find('\n');
  auto words = end == std::string_view::npos ? std::nullopt : SplitWords(source.substr(0, end));
  if (!words) throw Error("{}", if_invalid);
  return std::move(*words);
}

}  // namespace

std::optional<ScriptFlag> FindScriptFlag(std::string_view name) {
  const auto* const found = std::ranges::find(kFlagNames, name);
  if (found == kFlagNames.end()) return std::nullopt;
  return static_cast<ScriptFlag>(1 << (found - kFlagNames.begin()));
}

std::vector<std::string_view> NamesOfScriptFlags(uint32_t flags) {
  std::vector<std::string_view> names;
  for (size_t bit = 0; bit < kFlagNames.size(); ++bit) {
    if (flags >> bit & 1) names.push_back(kFlagNames[bit]);
  }
  return names;
}

std::optional<uint32_t> ParseScriptFlags(std::string_view source) {
  if (!source.starts_with("#!")) return std::nullopt;
  const std::vector<std::string> words = WordsOfFirstLine(source, "Invalid script shebang");
  if (words[0] != "#!lua") throw Error("Unexpected engine in script shebang: {}", Excerpt(words[0]));
  uint32_t flags = 0;
  for (const std::string& option : std::span(words).subspan(1)) {
    if (!option.starts_with("flags=")) throw Error("Unknown lua shebang option: {}", Excerpt(option));
    std::istringstream names(option.substr(option.find('=') + 1));
    for (std::string name; std::getline(names, name, ',');) {
      const std::optional<ScriptFlag> flag = FindScriptFlag(name);
      if (!flag) throw Error("Unexpected flag in script shebang: {}", Excerpt(name));
      flags |= *flag;
    }
  }
  return flags;
}

std::string ParseLibraryName(std::string_view source) {
  if (!source.starts_with("#!")) throw Error("Missing library metadata");
  const std::vector<std::string> words = WordsOfFirstLine(source, "Invalid library metadata");
  std::optional<std::string> name;
  for (const std::string& option : std::span(words).subspan(1)) {
    if (!Lowercase(option).starts_with("name=")) throw Error("Invalid metadata value given: {}", Excerpt(option));
    if (name) throw Error("Invalid metadata value, name argument was given multiple times");
    name = option.substr(option.find('=') + 1);
  }
  if (!name) throw Error("Library name was not given");
  CheckFunctionName(*name);
  if (!EqualsIgnoringCase(words[0], "#!lua")) throw Error("Engine '{}' not found", Excerpt(words[0].substr(2)));
  return *name;
}

std::string_view WithoutShebang(std::string_view source) {
  return source.starts_with("#!") ? source.substr(source.find('\n')) : source;
}

void CheckFunctionName(std::string_view name) {
  if (!name.empty() && std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) || c == '_'; })) return;
  throw Error(
      "Library names can only contain letters, numbers, or underscores(_) and must be at least one character long");
}

}  // namespace scoria
