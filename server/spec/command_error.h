#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <string_view>

#include "protocol/request.h"

namespace scoria {

// Fails one command. The dispatcher drops its writes and its partial reply, and sends this text, which starts with the
// error's code.
class CommandError : public std::runtime_error {
 public:
  explicit CommandError(const std::string& text);
};

// An error with the code ERR.
template <typename... Args>
CommandError Error(fmt::format_string<Args...> format, Args&&... args) {
  return CommandError("ERR " + fmt::format(format, std::forward<Args>(args)...));
}

inline CommandError SyntaxError() { return Error("syntax error"); }
inline CommandError NoSuchKeyError() { return Error("no such key"); }
inline CommandError ArityError(std::string_view name) {
  return Error("wrong number of arguments for '{}' command", name);
}

CommandError SubcommandSyntaxError(Request request);

// As much of a client's argument as an error should repeat.
std::string_view Excerpt(std::string_view argument, size_t max_bytes = 128);

}  // namespace scoria
