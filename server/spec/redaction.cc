#include "server/spec/redaction.h"

#include "base/text.h"
#include "server/config/setting.h"

namespace scoria {

std::vector<std::string_view> Redacted(const CommandEntry& command, Request request) {
  std::vector<std::string_view> words(request.begin(), request.end());
  const auto hide = [&](size_t first, size_t count) {
    for (size_t i = first; i < words.size() && i - first < count; ++i) words[i] = "(redacted)";
  };
  if (command.name == "auth") hide(1, SIZE_MAX);
  if (command.name == "acl|setuser" || command.name == "acl|dryrun") hide(2, SIZE_MAX);
  if (command.name == "hello" || command.name == "migrate") {
    for (size_t i = 1; i < request.size(); ++i) {
      if (EqualsIgnoringCase(request[i], "AUTH")) hide(i + 1, command.name == "hello" ? 2 : 1);
      if (EqualsIgnoringCase(request[i], "AUTH2")) hide(i + 1, 2);
    }
  }
  if (command.name == "config|set") {
    for (size_t i = 2; i < request.size(); ++i) {
      if (IsSecretSetting(request[i])) hide(i + 1, 1);
    }
  }
  return words;
}

}  // namespace scoria
