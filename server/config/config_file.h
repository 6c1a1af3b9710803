// Settings in the syntax of redis.conf. Each function throws a ConfigError that names the line or flag, and the cause.
#pragma once

#include <span>
#include <string>

#include "server/config/setting.h"

namespace scoria {

void LoadConfigFile(const std::string& path, Config& config);

// [config-file] [--name value ...], without the program's name. Flags override the file.
Config ParseCommandLine(std::span<const std::string> arguments);

}  // namespace scoria
