#pragma once

#include <string_view>
#include <vector>

#include "server/spec/command_table.h"

namespace scoria {

// A request as SLOWLOG and MONITOR may show it, with "(redacted)" in the place of anything that could be a password.
std::vector<std::string_view> Redacted(const CommandEntry& command, Request request);

}  // namespace scoria
