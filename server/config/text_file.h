// Files that people edit.
#pragma once

#include <absl/functional/function_ref.h>

#include <string>
#include <string_view>

namespace scoria {

// Visits each line that is neither blank nor a # comment, without a byte order mark or white space at either end.
// Throws a ConfigError that names the file, and the line if `visit` threw a std::runtime_error.
void ForEachLine(const std::string& path, absl::FunctionRef<void(std::string_view line)> visit);

// What ForEachLine would visit for this line, or nothing.
std::string_view SignificantPart(std::string_view line);

// Gives the file new contents in one durable step, and keeps its permissions. Throws ConfigError.
void ReplaceFile(const std::string& path, std::string_view contents);

}  // namespace scoria
