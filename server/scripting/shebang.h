// The first line of a script or a library: #!lua name=value ...
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace scoria {

enum ScriptFlag : uint32_t {
  kNoWrites = 1 << 0,
  kAllowOom = 1 << 1,
  kAllowStale = 1 << 2,
  kNoCluster = 1 << 3,
  kAllowCrossSlotKeys = 1 << 4,
};
std::optional<ScriptFlag> FindScriptFlag(std::string_view name);
std::vector<std::string_view> NamesOfScriptFlags(uint32_t flags);

// These two throw CommandError.
std::optional<uint32_t> ParseScriptFlags(std::string_view source);  // Nothing if there is no such line.
std::string ParseLibraryName(std::string_view source);

// What Lua is to compile. The line break stays, so that errors count lines as the author does.
std::string_view WithoutShebang(std::string_view source);

// Throws unless `name` could be that of a library or a function.
void CheckFunctionName(std::string_view name);

}  // namespace scoria
