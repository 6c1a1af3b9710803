#pragma once

#include <string_view>

namespace scoria {

// Whether this is a command, a subcommand ("script|show") or a category ("@search") that Redis, Valkey or one of their
// modules has, and Scoria lacks. A rule that names one grants and forbids nothing here, and so does not stop their
// files from loading. Any other unknown name is taken for a slip of the pen, which could leave a door open.
bool IsForeignName(std::string_view name);

}  // namespace scoria
