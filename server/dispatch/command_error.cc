#include "server/dispatch/command_error.h"

#include <algorithm>

namespace scoria {

CommandError::CommandError(const std::string& text) : std::runtime_error(text) {}

std::string_view Excerpt(std::string_view argument, size_t max_bytes) {
  return argument.substr(0, std::min(argument.find('\0'), max_bytes));
}

}  // namespace scoria
