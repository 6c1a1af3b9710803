#include "server/config/config_file.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>
#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <vector>

#include "encoding/text.h"

namespace scoria {
namespace {

constexpr int kMaxIncludeDepth = 16;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

// Says where it happened already, so the lines that include its file add nothing.
class LocatedError : public ConfigError {
 public:
  using ConfigError::ConfigError;
};

void LoadFile(const std::string& path, Config& config, int depth);

// A pattern may match nothing, but a plain name must exist.
void Include(const std::string& pattern, Config& config, int depth) {
  if (depth >= kMaxIncludeDepth) throw ConfigError("includes are nested too deeply; does a file include itself?");
  glob_t matches{};
  const absl::Cleanup release = [&] { globfree(&matches); };
  glob(pattern.c_str(), GLOB_NOMAGIC, nullptr, &matches);
  for (const char* path : std::span(matches.gl_pathv, matches.gl_pathc)) LoadFile(path, config, depth + 1);
}

// A message never repeats a value, which may be a password.
void Apply(const std::string& name, std::span<const std::string> values, Config& config, int depth) {
  if (EqualsIgnoringCase(name, "include")) {
    if (values.size() != 1) throw ConfigError("'include' takes one value");
    return Include(values[0], config, depth);
  }
  const Setting* const setting = FindSetting(name);
  if (setting == nullptr) throw ConfigError(fmt::format("unknown setting {}", Quote(name.substr(0, 64))));
  if (values.empty()) throw ConfigError(fmt::format("'{}' needs a value", setting->name));
  if (values.size() > 1 && !setting->value.is_list) {
    throw ConfigError(fmt::format(
        "'{}' takes one value; quote one that has spaces, and put comments on lines of their own", setting->name));
  }
  try {
    setting->value.parse(config, fmt::format("{}", fmt::join(values, " ")));
  } catch (const ConfigError& error) {
    throw ConfigError(fmt::format("'{}': {}", setting->name, error.what()));
  }
}

void ApplyLine(std::string_view line, Config& config, int depth) {
  if (line.find('\0') != std::string_view::npos) throw ConfigError("it has a zero byte; save the file as UTF-8");
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  const size_t first = line.find_first_not_of(" \t\r\f\v");
  if (first == std::string_view::npos) return;
  if (line.find('\r', first) < line.find_last_not_of(" \t\r")) {
    throw ConfigError("it has a carriage return in the middle; end lines with LF or CRLF");
  }
  if (line[first] == '#') return;
  const auto words = SplitWords(line);
  if (!words) throw ConfigError("unbalanced quotes");
  Apply(words->front(), std::span(*words).subspan(1), config, depth);
}

void LoadFile(const std::string& path, Config& config, int depth) {
  std::ifstream file(path, std::ios::binary);
  std::string line;
  for (int number = 1; std::getline(file, line); ++number) {
    try {
      ApplyLine(line, config, depth);
    } catch (const LocatedError&) {
      throw;
    } catch (const ConfigError& error) {
      throw LocatedError(fmt::format("{}, line {}: {}", Quote(path), number, error.what()));
    }
  }
  if (!file.eof())
    throw ConfigError(fmt::format("cannot read {}: {}", Quote(path), std::generic_category().message(errno)));
}

bool IsFlag(const std::string& argument) { return argument.starts_with("--"); }

}  // namespace

void LoadConfigFile(const std::string& path, Config& config) { LoadFile(path, config, 0); }

Config ParseCommandLine(std::span<const std::string> arguments) {
  Config config;
  if (!arguments.empty() && !IsFlag(arguments.front())) {
    LoadConfigFile(arguments.front(), config);
    config.config_file = std::filesystem::absolute(arguments.front());
    arguments = arguments.subspan(1);
  }
  while (!arguments.empty()) {
    if (!IsFlag(arguments.front())) throw ConfigError(fmt::format("expected --name, not {}", Quote(arguments.front())));
    // A flag's first value may itself start with dashes.
    const auto end = std::find_if(arguments.begin() + std::min<size_t>(2, arguments.size()), arguments.end(), IsFlag);
    try {
      Apply(arguments.front().substr(2), {arguments.begin() + 1, end}, config, 0);
    } catch (const LocatedError&) {
      throw;
    } catch (const ConfigError& error) {
      throw ConfigError(fmt::format("on the command line: {}", error.what()));
    }
    arguments = {end, arguments.end()};
  }
  return config;
}

}  // namespace scoria
