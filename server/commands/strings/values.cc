// The commands that read and write whole strings.
#include <algorithm>

#include "server/commands/common/deadlines.h"
#include "server/commands/strings/conditions.h"
#include "server/commands/strings/replies.h"

namespace scoria {
namespace {

void ReplyWithValue(Call& call, const String& string) {
  if (string.exists()) ReplyWithBytes(call, string, 0, string.size());
  else call.reply.Null();
}

void Overwrite(Key& key, std::string_view value, int64_t deadline_ms) {
  key.NotifyOverwrite(ValueType::kString);
  String::Assign(key, value, deadline_ms);
  deadline_ms == kNoDeadline ? key.Describe("SET", value) : key.Describe("SET", value, "PXAT", deadline_ms);
}

// Gives `key` the value and the new deadline, if there is one, or else with `keep_deadline` its old one.
void Assign(Key& key, std::string_view value, int64_t deadline_ms = kNoDeadline, bool keep_deadline = false) {
  Overwrite(key, value, keep_deadline ? key.metadata().deadline_ms : deadline_ms);
  key.Notify(kStringEvent, "set");
  if (deadline_ms != kNoDeadline) key.Notify(kGenericEvent, "expire");
}

struct SetOptions {
  Presence presence;
  std::optional<Comparison> comparison;
  DeadlineOption deadline{"KEEPTTL"};
  bool get = false;

  bool Allows(const Key& key) const {
    if (!presence.Allows(key)) return false;
    if (!comparison) return true;
    String string(key);
    return key.exists() ? comparison->Holds(string) : !comparison->wants_equal;
  }
};

SetOptions ParseSetOptions(Arguments& args) {
  SetOptions options;
  while (!args.empty()) {
    if (options.presence.Accept(args) || options.deadline.Accept(args)) continue;
    if (args.Accept("GET")) {
      options.get = true;
      continue;
    }
    const std::optional<Comparison> comparison = AcceptComparison(args);
    if (!comparison || options.presence.only_new || options.presence.only_existing) throw SyntaxError();
    if (options.comparison && options.comparison->token != comparison->token) throw SyntaxError();
    options.comparison = comparison;
  }
  return options;
}

void Set(Call& call) {
  const auto name = call.args.Next();
  const auto value = call.args.Next();
  const SetOptions options = ParseSetOptions(call.args);
  const int64_t deadline_ms = options.deadline.Resolve(call);
  Key key = options.get ? call.Read(name) : call.Write(name);
  if (options.get) ReplyWithValue(call, String(key));
  const bool allowed = options.Allows(key);
  const bool due = options.deadline.has_time() && IsAlreadyDue(deadline_ms, call.txn);
  if (allowed && !due) Assign(key, value, deadline_ms, options.deadline.has_keyword());
  else if (allowed && key.exists()) DeleteAndNotify(key);
  if (!options.get) allowed ? call.reply.Ok() : call.reply.Null();
}

// A plain SET shows nothing of the old value, so a user who may only write can send it.
void FindSetKey(Request request, KeyVisitor visit) {
  const auto reads = [](std::string_view word) {
    return EqualsIgnoringCase(word, "GET") || EqualsIgnoringCase(word.substr(0, 2), "IF");
  };
  visit(request[1], std::ranges::any_of(request.subspan(3), reads) ? kUpdates | kAccess : kReplaces);
}

void SetNx(Call& call) {
  Key key = call.Write(call.args.Next());
  call.reply.Integer(!key.exists());
  if (!key.exists()) Assign(key, call.args.Next());
}

template <const TimeForm& kForm>
void SetEx(Call& call) {
  const auto name = call.args.Next();
  const int64_t deadline_ms = ToPositiveDeadline(call, kForm, call.args.Next());
  Key key = call.Write(name);
  Assign(key, call.args.Next(), deadline_ms);
  call.reply.Ok();
}

// Sets all of the keys or, if `presence` rules out any, none.
bool SetAll(Call& call, std::span<const Arguments::Pair> pairs, const Presence& presence = {},
            int64_t deadline_ms = kNoDeadline, bool keep_deadline = false) {
  const auto allowed = [&](const Arguments::Pair& pair) { return presence.Allows(call.Write(pair.first)); };
  if ((presence.only_new || presence.only_existing) && !std::ranges::all_of(pairs, allowed)) return false;
  for (const auto& [name, value] : pairs) {
    Key key = call.Write(name);
    Overwrite(key, value, keep_deadline ? key.metadata().deadline_ms : deadline_ms);
    if (deadline_ms != kNoDeadline) key.Notify(kGenericEvent, "expire");  // Here Redis publishes it first.
    key.Notify(kStringEvent, "set");
  }
  return true;
}

void MSet(Call& call) {
  SetAll(call, call.args.RestAsPairs());
  call.reply.Ok();
}

void MSetNx(Call& call) { call.reply.Integer(SetAll(call, call.args.RestAsPairs(), {.only_new = true})); }

void MSetEx(Call& call) {
  const auto count = static_cast<size_t>(ToInt64In(call.args.Next(), 1, INT32_MAX, "invalid numkeys value"));
  if (2 * count > call.args.size()) throw Error("wrong number of key-value pairs");
  const auto pairs = call.args.TakePairs(count);
  Presence presence;
  DeadlineOption deadline("KEEPTTL");
  while (!call.args.empty()) {
    if (!presence.Accept(call.args) && !deadline.Accept(call.args)) throw SyntaxError();
  }
  call.reply.Integer(SetAll(call, pairs, presence, deadline.Resolve(call), deadline.has_keyword()));
}

void Get(Call& call) { ReplyWithValue(call, String(call.Read(call.args.Next()))); }

void MGet(Call& call) {
  call.reply.Array(call.args.size());
  for (const auto name : call.args.Rest()) {
    Key key = call.Read(name);
    if (key.metadata().type == ValueType::kString) ReplyWithValue(call, String(std::move(key)));
    else call.reply.Null();
  }
}

void GetSet(Call& call) {
  String string(call.Read(call.args.Next()));
  ReplyWithValue(call, string);
  Assign(string.key(), call.args.Next());
}

void GetDel(Call& call) {
  String string(call.Read(call.args.Next()));
  ReplyWithValue(call, string);
  if (string.exists()) DeleteAndNotify(string.key());
}

void GetEx(Call& call) {
  const auto name = call.args.Next();
  DeadlineOption deadline("PERSIST");
  while (!call.args.empty()) {
    if (!deadline.Accept(call.args)) throw SyntaxError();
  }
  String string(call.Read(name));
  ReplyWithValue(call, string);
  if (string.exists()) deadline.Apply(string.key(), deadline.Resolve(call));
}

void DelEx(Call& call) {
  const auto name = call.args.Next();
  if (!call.args.empty() && call.args.size() != 2) throw ArityError(call.command.name);
  Key key = call.args.empty() ? call.Write(name) : call.Read(name);
  bool doomed = key.exists();
  if (doomed && !call.args.empty()) {
    if (key.metadata().type != ValueType::kString)
      throw Error("Key should be of string type if conditions are specified");
    const std::optional<Comparison> comparison = AcceptComparison(call.args);
    if (!comparison) throw Error("Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE");
    String string(key);
    doomed = comparison->Holds(string);
  }
  if (doomed) DeleteAndNotify(key);
  call.reply.Integer(doomed);
}

void Digest(Call& call) {
  String string(call.Read(call.args.Next()));
  if (string.exists()) call.reply.Bulk(DigestOf(string.Bytes()));
  else call.reply.Null();
}

// clang-format off
constexpr Command kStringValueCommands[] = {
    {.name = "delex", .arity = AtLeast(2), .flags = kWrite | kFast | kRewritten, .keys = {KeyAt(1, kDeletes)}, .run = DelEx,
     .syntax = "key [IFEQ value | IFNE value | IFDEQ digest | IFDNE digest]",
     .summary = "Deletes a key, if its value or digest meets a condition."},
    {.name = "digest", .arity = Exactly(2), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kReads)}, .run = Digest,
     .syntax = "key", .summary = "Gives the XXH3 hash of a string."},
    {.name = "get", .arity = Exactly(2), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kReads)}, .run = Get,
     .syntax = "key", .summary = "Reads a string."},
    {.name = "getdel", .arity = Exactly(2), .flags = kWrite | kFast, .keys = {KeyAt(1, kDeletes | kAccess)},
     .run = GetDel, .syntax = "key", .summary = "Reads a string and deletes it."},
    {.name = "getex", .arity = AtLeast(2), .flags = kWrite | kFast | kRewritten, .keys = {KeyAt(1, kUpdates | kAccess)},
     .run = GetEx, .syntax = "key [EX seconds | PX milliseconds | EXAT unix-time | PXAT unix-time-ms | PERSIST]",
     .summary = "Reads a string and changes its deadline."},
    {.name = "getset", .arity = Exactly(3), .flags = kWrite | kGrows | kFast, .keys = {KeyAt(1, kUpdates | kAccess)},
     .run = GetSet, .syntax = "key value", .summary = "Writes a string and gives the old one."},
    {.name = "mget", .arity = AtLeast(2), .flags = kReadOnly | kFast, .keys = {KeysFrom(1, kReads)}, .run = MGet,
     .syntax = "key...", .summary = "Reads several strings."},
    {.name = "mset", .arity = AtLeast(3), .flags = kWrite | kGrows, .keys = {KeysFrom(1, kReplaces, -1, 2)},
     .run = MSet, .syntax = "<key value ...>", .summary = "Writes several strings at once."},
    {.name = "msetex", .arity = AtLeast(4), .flags = kWrite | kGrows | kRewritten, .keys = {CountedKeys(1, kReplaces, 2)},
     .run = MSetEx,
     .syntax = "numkeys <key value ...> [NX | XX] "
               "[EX seconds | PX milliseconds | EXAT unix-time | PXAT unix-time-ms | KEEPTTL]",
     .summary = "Writes several strings at once, with one deadline."},
    {.name = "msetnx", .arity = AtLeast(3), .flags = kWrite | kGrows, .keys = {KeysFrom(1, kOW | kInsert, -1, 2)},
     .run = MSetNx, .syntax = "<key value ...>", .summary = "Writes several strings, if none of the keys exists."},
    {.name = "psetex", .arity = Exactly(4), .flags = kWrite | kGrows | kRewritten, .keys = {KeyAt(1, kReplaces)},
     .run = SetEx<kMilliseconds>, .syntax = "key milliseconds value",
     .summary = "Writes a string that lasts for some milliseconds."},
    {.name = "set", .arity = AtLeast(3), .flags = kWrite | kGrows | kRewritten, .keys = {KeyAt(1, kUpdates | kAccess)},
     .find_keys = FindSetKey, .run = Set,
     .syntax = "key value [NX | XX | IFEQ value | IFNE value | IFDEQ digest | IFDNE digest] [GET] "
               "[EX seconds | PX milliseconds | EXAT unix-time | PXAT unix-time-ms | KEEPTTL]",
     .summary = "Writes a string, whatever the key held."},
    {.name = "setex", .arity = Exactly(4), .flags = kWrite | kGrows | kRewritten, .keys = {KeyAt(1, kReplaces)},
     .run = SetEx<kSeconds>, .syntax = "key seconds value", .summary = "Writes a string that lasts for some seconds."},
    {.name = "setnx", .arity = Exactly(3), .flags = kWrite | kGrows | kFast, .keys = {KeyAt(1, kOW | kInsert)},
     .run = SetNx, .syntax = "key value", .summary = "Writes a string, if the key does not exist."},
};
// clang-format on

}  // namespace

CommandFamily StringValueCommands() { return {"string", kStringCategory, kStringValueCommands}; }

}  // namespace scoria
