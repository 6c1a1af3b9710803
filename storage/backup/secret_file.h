// Small files of keys and credentials, as people's editors leave them.
#pragma once

#include <absl/functional/function_ref.h>

#include <string>
#include <string_view>

namespace scoria {

// Visits each line that is neither blank nor a # comment, trimmed. A StorageError from `visit` gains the file's name
// and the line's number, and never its text.
void ForEachSecretLine(const std::string& path, absl::FunctionRef<void(std::string_view)> visit);

// Without white space at either end, or the quotes around it.
std::string Unquoted(std::string_view text);

}  // namespace scoria
