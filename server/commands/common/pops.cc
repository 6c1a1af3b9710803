#include "server/commands/common/pops.h"

#include "server/commands/common/blocking.h"

namespace scoria {

End ParseEnd(Arguments& args, const EndWords& words) {
  if (args.Accept(words.front)) return End::kFront;
  if (args.Accept(words.back)) return End::kBack;
  throw SyntaxError();
}

PopRequest ParseBlockingPop(Call& call, End end) {
  const Request keys = call.args.Take(call.args.size() - 1);
  return {.keys = keys, .end = end, .deadline_ms = DeadlineAfterSeconds(call, call.args.Next())};
}

PopRequest ParseMultiPop(Call& call, const EndWords& words) {
  Arguments& args = call.args;
  const Request timeout = args.Take(call.command.has(kBlocking) ? 1 : 0);
  PopRequest request{.keys = args.Take(ToInt64In(args.Next(), 1, INT64_MAX, "numkeys should be greater than 0")),
                     .end = ParseEnd(args, words)};
  if (args.Accept("COUNT", 1)) request.count = ToInt64In(args.Next(), 1, INT64_MAX, "count should be greater than 0");
  args.ExpectEnd();
  if (!timeout.empty()) request.deadline_ms = DeadlineAfterSeconds(call, timeout.front());
  return request;
}

std::optional<Key> KeyToPop(Call& call, const PopRequest& request, ValueType type) {
  for (const std::string_view name : request.keys) {
    if (Key key = call.Write(name); key.exists()) return key;
  }
  const bool blocked =
      request.deadline_ms && call.Block({.keys = request.keys, .type = type, .deadline_ms = *request.deadline_ms});
  if (!blocked) call.reply.NullArray();
  return std::nullopt;
}

}  // namespace scoria
