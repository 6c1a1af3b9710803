#include "server/spec/command.h"

#include <algorithm>

#include "base/numbers.h"
#include "base/text.h"

namespace scoria {
namespace {

void ForEachKeyOf(const KeySpec& spec, Request request, KeyVisitor visit) {
  const int64_t words = std::ssize(request);
  int64_t first = spec.first;
  if (!spec.keyword.empty()) {
    while (first < words && !EqualsIgnoringCase(request[first], spec.keyword)) ++first;
    ++first;
  }
  if (first >= words) return;

  int64_t last = spec.last >= 0 ? first + spec.last : words + spec.last;
  if (spec.share > 1) last = first + (words - first) / spec.share - 1;
  if (spec.counted) {
    const int64_t count = ParseInt64(request[first++]).value_or(0);
    if (count < 1 || count > words - first) return;
    last = first + (count - 1) * spec.step;
  }
  for (int64_t i = first; i <= std::min(last, words - 1); i += spec.step) visit(request[i], spec.use);
}

}  // namespace

void ForEachKey(const Command& command, Request request, KeyVisitor visit) {
  if (command.find_keys != nullptr) return command.find_keys(request, visit);
  for (const KeySpec& spec : command.keys) {
    if (spec.use != 0) ForEachKeyOf(spec, request, visit);
  }
}

Request ChannelsOf(const Command& command, Request request) {
  if (command.channels == ChannelWords::kNone) return {};
  return command.channels == ChannelWords::kFirst ? request.subspan(1, 1) : request.subspan(1);
}

std::vector<std::string_view> Redacted(const Command& command, Request request) {
  std::vector<std::string_view> words(request.begin(), request.end());
  if (command.secrets == nullptr) return words;
  command.secrets(request, [&](size_t first, size_t count) {
    for (size_t i = first; i < words.size() && i - first < count; ++i) words[i] = "(redacted)";
  });
  return words;
}

}  // namespace scoria
