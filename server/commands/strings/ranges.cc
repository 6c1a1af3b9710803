// The commands that work on part of a string, and so never hold all of a long one.
#include <algorithm>

#include "server/commands/strings/replies.h"

namespace scoria {
namespace {

void StrLen(Call& call) { call.reply.Integer(String(call.Read(call.args.Next())).size()); }

void GetRange(Call& call) {
  const auto name = call.args.Next();
  int64_t start = call.args.NextInt64();
  int64_t end = call.args.NextInt64();
  const String string(call.Read(name));
  const auto size = static_cast<int64_t>(string.size());
  if (end < start && start < 0) return call.reply.Bulk({});
  if (start < 0) start = std::max<int64_t>(start + size, 0);
  if (end < 0) end = std::max<int64_t>(end + size, 0);
  end = std::min(end, size - 1);
  ReplyWithBytes(call, string, start, start > end ? 0 : end - start + 1);
}

void SetRange(Call& call) {
  const auto name = call.args.Next();
  const int64_t offset = call.args.NextInt64();
  const auto bytes = call.args.Next();
  if (offset < 0) throw Error("offset is out of range");
  String string(call.Write(name));
  if (!bytes.empty()) {
    string.Write(offset, bytes);
    string.key().Notify(kStringEvent, "setrange");
  }
  call.reply.Integer(string.size());
}

void Append(Call& call) {
  String string(call.Write(call.args.Next()));
  if (string.exists()) string.Write(string.size(), call.args.Next());
  else string.Set(call.args.Next());
  string.key().Notify(kStringEvent, "append");
  call.reply.Integer(string.size());
}

// clang-format off
constexpr Command kStringRangeCommands[] = {
    {.name = "append", .arity = Exactly(3), .flags = kWrite | kGrows | kFast, .keys = {KeyAt(1, kInserts)},
     .run = Append, .syntax = "key value", .summary = "Adds bytes to the end of a string."},
    {.name = "getrange", .arity = Exactly(4), .flags = kReadOnly, .keys = {KeyAt(1, kReads)}, .run = GetRange,
     .syntax = "key start end", .summary = "Reads part of a string."},
    {.name = "setrange", .arity = Exactly(4), .flags = kWrite | kGrows, .keys = {KeyAt(1, kUpdates)}, .run = SetRange,
     .syntax = "key offset value", .summary = "Overwrites part of a string."},
    {.name = "strlen", .arity = Exactly(2), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kRO)}, .run = StrLen,
     .syntax = "key", .summary = "Gives the length of a string."},
    {.name = "substr", .arity = Exactly(4), .flags = kReadOnly, .keys = {KeyAt(1, kReads)}, .run = GetRange,
     .syntax = "key start end", .summary = "The old name of GETRANGE."},
};
// clang-format on

}  // namespace

CommandFamily StringRangeCommands() { return {"string", kStringCategory, kStringRangeCommands}; }

}  // namespace scoria
