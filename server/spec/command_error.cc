#include "server/spec/command_error.h"

#include <algorithm>

#include "base/text.h"

namespace scoria {

CommandError::CommandError(const std::string& text)
    : std::runtime_error(text.substr(0, text.find_last_not_of("\r\n") + 1)) {}

CommandError SubcommandSyntaxError(Request request) {
  return Error("unknown subcommand or wrong number of arguments for '{}'. Try {} HELP.", Excerpt(request[1]),
               Uppercase(request[0]));
}

std::string_view Excerpt(std::string_view argument, size_t max_bytes) {
  return argument.substr(0, std::min(argument.find('\0'), max_bytes));
}

}  // namespace scoria
