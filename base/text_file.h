// Files that people edit.
#pragma once

#include <absl/functional/function_ref.h>

#include <string>
#include <string_view>

namespace scoria {

// Visits each line that is neither blank nor a # comment, without a byte order mark or white space at either end.
// Throws a ConfigError that names the file, and the line's number if `visit` threw a std::runtime_error. It never adds
// the line's text, which may be a secret.
void ForEachLine(const std::string& path, absl::FunctionRef<void(std::string_view line)> visit);

// What ForEachLine would visit for this line, or nothing.
std::string_view SignificantPart(std::string_view line);

// Without white space at either end, or the quotes around it.
std::string Unquoted(std::string_view text);

// Gives the file new contents in one durable step, and keeps its permissions. Throws ConfigError.
void ReplaceFile(const std::string& path, std::string_view contents);

}  // namespace scoria
