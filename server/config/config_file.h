// Settings in the syntax of redis.conf. Each function throws a ConfigError that names the line or flag, and the cause.
#pragma once

#include <span>
#include <string>

#include "server/config/setting.h"

namespace scoria {

// [config-file] [-] [--name value ...], without the program's name. Each overrides those before it. The dash, which may
// also come last, reads settings from standard input.
Config ParseCommandLine(std::span<const std::string> arguments);

// Makes the file that `config` came from yield `config`, and these users. Comments and unchanged settings stay.
void RewriteConfigFile(const Config& config, std::span<const std::string> user_lines);

}  // namespace scoria
