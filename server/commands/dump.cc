#include "storage/values/dump.h"

#include "encoding/rdb/collections.h"
#include "encoding/rdb/payload.h"
#include "server/commands/common/deadlines.h"
#include "storage/values/inspect.h"
#include "storage/values/load.h"

namespace scoria {
namespace {

void Dump(Call& call) {
  Key key = call.Read(call.args.Next());
  call.reply.BulkOrNull(rdb::DumpPayload(key));
}

struct RestoreOptions {
  bool may_replace = false;
  TimeForm form = kMilliseconds;
  std::optional<int64_t> idle_s;
  std::optional<int64_t> frequency;
};

// [REPLACE] [ABSTTL] [IDLETIME seconds | FREQ frequency]
RestoreOptions ParseRestoreOptions(Arguments& args) {
  RestoreOptions options;
  while (!args.empty()) {
    if (args.Accept("REPLACE")) {
      options.may_replace = true;
    } else if (args.Accept("ABSTTL")) {
      options.form = kUnixMilliseconds;
    } else if (!options.frequency && args.Accept("IDLETIME", 1)) {
      if (options.idle_s.emplace(args.NextInt64()) < 0) throw Error("Invalid IDLETIME value, must be >= 0");
    } else if (!options.idle_s && args.Accept("FREQ", 1)) {
      const int64_t frequency = options.frequency.emplace(args.NextInt64());
      if (frequency < 0 || frequency > UINT8_MAX) throw Error("Invalid FREQ value, must be >= 0 and <= 255");
    } else {
      throw SyntaxError();
    }
  }
  return options;
}

std::string_view BodyOf(std::string_view payload) try {
  return rdb::OpenPayload(payload);
} catch (const CorruptData& error) {
  throw Error("{}", error.what());
}

Key LoadPayload(Transaction& txn, std::string_view payload) try {
  rdb::Input in(BodyOf(payload), txn.limits().memory.one_value());
  const rdb::Type type = rdb::TypeIn(rdb::VersionOfPayload(payload), in.U8());
  Key value = rdb::LoadValue(txn, in, type);
  const bool may_have_expired = type >= rdb::Type::kHashWithAbsoluteDeadlines;
  rdb::Require(value.exists() || may_have_expired, "it is empty");
  return value;
} catch (const CorruptData&) {
  throw Error("Bad data format");
}

void Restore(Call& call) {
  const auto name = call.args.Next();
  const auto time_text = call.args.Next();
  const auto payload = call.args.Next();
  const RestoreOptions options = ParseRestoreOptions(call.args);
  Key key = call.Write(name);
  if (key.exists() && !options.may_replace) throw CommandError("BUSYKEY Target key name already exists.");
  const int64_t time = ToInt64(time_text);
  if (time < 0) throw Error("Invalid TTL value, must be >= 0");
  const int64_t deadline_ms = time == 0 ? kNoDeadline : ToDeadline(call, options.form, time);
  Key value = LoadPayload(call.txn, payload);

  if (value.exists() && (time == 0 || !IsAlreadyDue(deadline_ms, call.txn))) {
    const Key replaced = key;
    key.Delete();
    value.SetDeadline(deadline_ms);
    key.TakeFrom(value);
    rdb::DescribeValue(key);  // A replica may not read the version that the payload came in.
    key.Notify(kGenericEvent, "restore");
    replaced.NotifyOverwrite(key.metadata().type);
    if (options.idle_s) call.AfterReply(SettingIdleSeconds(key, *options.idle_s));
    if (options.frequency) call.AfterReply(SettingAccessFrequency(key, *options.frequency));
  } else if (key.exists()) {
    DeleteAndNotify(key);
  }
  call.reply.Ok();
}

constexpr std::string_view kRestoreSyntax = "key ttl payload [REPLACE] [ABSTTL] [IDLETIME seconds] [FREQ frequency]";

// clang-format off
constexpr Command kDumpCommands[] = {
    {.name = "dump", .arity = Exactly(2), .flags = kReadOnly, .keys = {KeyAt(1, kReads)}, .run = Dump, .syntax = "key",
     .summary = "Gives a key's value as a payload that Redis also reads."},
    {.name = "restore", .arity = AtLeast(4), .flags = kWrite | kGrows | kRewritten, .categories = kDangerousCategory,
     .keys = {KeyAt(1, kReplaces)}, .run = Restore, .syntax = kRestoreSyntax,
     .summary = "Makes a key from the payload of a DUMP."},
    {.name = "restore-asking", .arity = AtLeast(4), .flags = kWrite | kGrows | kRewritten, .categories = kDangerousCategory,
     .keys = {KeyAt(1, kReplaces)}, .run = Restore, .syntax = kRestoreSyntax,
     .summary = "The same as RESTORE. MIGRATE on a node of a Redis cluster sends it."},
};
// clang-format on

}  // namespace

CommandFamily DumpCommands() { return {"generic", kKeyspaceCategory, kDumpCommands}; }

}  // namespace scoria
