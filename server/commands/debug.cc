// DEBUG. To clients and to ACL rules it is one command, as in Redis, so its actions are not rows of the command table.
#include <chrono>
#include <thread>

#include "server/clients/client.h"
#include "server/config/config.h"
#include "server/exec/call.h"
#include "storage/types/string.h"
#include "storage/values/inspect.h"

namespace scoria {
namespace {

constexpr double kLongestSleepSeconds = 86400;

void ReplyWithError(Call& call) { throw CommandError(std::string(call.args.Next())); }

void WriteToLog(Call& call) {
  Log(LogLevel::kWarning, "DEBUG LOG: {}", Quote(call.args.Next()));
  call.reply.Ok();
}

void DescribeObject(Call& call) {
  const Key key = call.Peek(call.args.Next());
  if (!key.exists()) throw NoSuchKeyError();
  call.reply.Status(fmt::format("Value at:{:#x} refcount:1 encoding:{} serializedlength:{} lru_seconds_idle:{}",
                                key.metadata().object, EncodingName(key), StoredBytes(key), IdleSeconds(key)));
}

void Populate(Call& call) {
  Arguments& args = call.args;
  const int64_t count = ToNonNegative(args.Next());
  const std::string_view prefix = args.empty() ? "key" : args.Next();
  const int64_t size = args.empty() ? 0 : ToInt64In(args.Next(), 0, call.txn.limits().memory.one_value());
  call.Demand(kWrite | kGrows);
  call.txn.RequireGate();
  for (int64_t i = 0; i < count; ++i) {
    Key key = call.Write(fmt::format("{}:{}", prefix, i));
    if (key.exists()) continue;
    std::string value = fmt::format("value:{}", i);
    if (size > 0) value.resize(size);
    String::Assign(key, value, kNoDeadline);
    key.Describe("SET", value);
  }
  call.reply.Ok();
}

void Sleep(Call& call) {
  const double seconds = call.args.NextDouble();
  if (seconds < 0 || seconds > kLongestSleepSeconds) throw Error("the time must be from 0 to a day");
  call.txn.RequireGate();
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
  call.reply.Ok();
}

void DebugHelp(Call& call);

struct Action {
  std::string_view name;
  size_t least_arguments;
  size_t most_arguments;
  void (*run)(Call&);
  std::string_view syntax;
  std::string_view summary;
};

constexpr Action kActions[] = {
    {"ERROR", 1, 1, ReplyWithError, " text", "Replies with this error."},
    {"HELP", 0, 0, DebugHelp, "", "Lists the subcommands."},
    {"LOG", 1, 1, WriteToLog, " text", "Writes a line to the log."},
    {"OBJECT", 1, 1, DescribeObject, " key", "Gives a value's object id, encoding, stored size and idle time."},
    {"POPULATE", 1, 3, Populate, " count [prefix] [size]", "Sets key:0, key:1 and so on, where they are missing."},
    {"SLEEP", 1, 1, Sleep, " seconds", "Holds up every command that uses a key."},
};

void DebugHelp(Call& call) {
  call.reply.Array(1 + 2 * std::size(kActions));
  call.reply.Status("DEBUG takes one of these subcommands:");
  for (const Action& action : kActions) {
    call.reply.Status(fmt::format("{}{}", action.name, action.syntax));
    call.reply.Status(fmt::format("    {}", action.summary));
  }
}

void Debug(Call& call) {
  const DebugAccess access = call.config.enable_debug_command;
  if (access == DebugAccess::kNobody || (access == DebugAccess::kLocalClients && !call.client.peer.is_local)) {
    throw Error(
        "DEBUG command not allowed. Start the server with enable-debug-command yes, or local for clients on "
        "its own machine.");
  }
  const auto name = call.args.Next();
  for (const Action& action : kActions) {
    const bool fits = call.args.size() >= action.least_arguments && call.args.size() <= action.most_arguments;
    if (fits && EqualsIgnoringCase(name, action.name)) return action.run(call);
  }
  throw SubcommandSyntaxError(call.request);
}

// clang-format off
constexpr Command kDebugCommands[] = {
    {.name = "debug", .arity = AtLeast(2), .flags = kAdmin | kNoScript | kAnyTime | kMayWrite | kOnWorker | kFindsKeys | kRewritten,
     .replay = Replay::kNever, .run = Debug,
     .syntax = "<ERROR text | HELP | LOG text | OBJECT key | POPULATE count [prefix] [size] | SLEEP seconds>",
     .summary = "Tools for tests, if `enable-debug-command` allows them."},
};
// clang-format on

}  // namespace

CommandFamily DebugCommands() { return {"server", 0, kDebugCommands}; }

}  // namespace scoria
