// Commands for a key of any type.
#include "server/commands/common/databases.h"
#include "server/commands/common/deadlines.h"
#include "storage/values/dump.h"
#include "storage/values/inspect.h"

namespace scoria {
namespace {

CommandError SameObjectError() { return Error("source and destination objects are the same"); }

void Del(Call& call) {
  int64_t deleted = 0;
  for (const auto name : call.args.Rest()) {
    Key key = call.Write(name);
    if (!key.exists()) continue;
    DeleteAndNotify(key);
    ++deleted;
  }
  call.reply.Integer(deleted);
}

template <Key (Call::*kOpen)(std::string_view)>
void CountExisting(Call& call) {
  int64_t found = 0;
  for (const auto name : call.args.Rest()) found += (call.*kOpen)(name).exists();
  call.reply.Integer(found);
}

void Type(Call& call) {
  const Key key = call.Peek(call.args.Next());
  call.reply.Status(key.exists() ? TypeName(key.metadata().type) : "none");
}

// A replica that is a Redis has no filter to rename, move or copy, and must only lose what that has replaced.
void RewriteIfFilter(Key& target) {
  if (!rdb::IsFilter(target.metadata().type)) return;
  target.txn().set_rewriting(true);
  rdb::DescribeValue(target);
}

// Returns false if nothing was renamed.
bool RenameKey(Call& call, bool may_replace) {
  Key source = call.Write(call.args.Next());
  if (!source.exists()) throw NoSuchKeyError();
  Key target = call.Write(call.args.Next());
  if (source.name() == target.name() || (target.exists() && !may_replace)) return false;
  const Key replaced = target;
  target.Delete();
  target.TakeFrom(source);
  RewriteIfFilter(target);
  source.Notify(kGenericEvent, "rename_from");
  target.Notify(kGenericEvent, "rename_to");
  replaced.NotifyOverwrite(target.metadata().type);
  return true;
}

void Rename(Call& call) {
  RenameKey(call, /*may_replace=*/true);
  call.reply.Ok();
}

void RenameNx(Call& call) { call.reply.Integer(RenameKey(call, /*may_replace=*/false)); }

void Move(Call& call) {
  RefuseInCluster(call, "MOVE");
  const auto name = call.args.Next();
  const DbIndex db = CheckedDb(call, ToInt32(call.args.Next()));
  if (db == call.session.db) throw SameObjectError();
  Key source = call.Write(name);
  Key target(call.txn, db, name);
  const bool moves = source.exists() && !target.exists();
  if (moves) {
    target.TakeFrom(source);
    RewriteIfFilter(target);
    source.Notify(kGenericEvent, "move_from");
    target.Notify(kGenericEvent, "move_to");
  }
  call.reply.Integer(moves);
}

void Copy(Call& call) {
  const auto source_name = call.args.Next();
  const auto target_name = call.args.Next();
  DbIndex db = call.session.db;
  bool may_replace = false;
  while (!call.args.empty()) {
    if (call.args.Accept("REPLACE")) may_replace = true;
    else if (call.args.Accept("DB", 1)) db = CheckedDb(call, ToInt32(call.args.Next()));
    else throw SyntaxError();
  }
  if (db == call.session.db && source_name == target_name) throw SameObjectError();

  const Key source = call.Read(source_name);
  Key target(call.txn, db, target_name);
  const bool copies = source.exists() && (may_replace || !target.exists());
  if (copies) {
    const Key replaced = target;
    target.Delete();
    target.CopyFrom(source);
    RewriteIfFilter(target);
    target.Notify(kGenericEvent, "copy_to");
    replaced.NotifyOverwrite(target.metadata().type);
  }
  call.reply.Integer(copies);
}

// Neither a use of the key, nor a miss.
Key Inspect(Call& call, std::string_view name) { return {call.txn, call.session.db, name, Transaction::Use::kIgnored}; }

void ObjectEncoding(Call& call) {
  const Key key = Inspect(call, call.args.Next());
  key.exists() ? call.reply.Bulk(EncodingName(key)) : call.reply.Null();
}

template <int64_t (*kMeasure)(const Key&)>
void ObjectFigure(Call& call) {
  const Key key = Inspect(call, call.args.Next());
  key.exists() ? call.reply.Integer(kMeasure(key)) : call.reply.Null();
}

int64_t ReferenceCount(const Key& /*key*/) { return 1; }  // No two keys share a value.

void MemoryUsage(Call& call) {
  const auto name = call.args.Next();
  uint64_t rows = kRowsToMeasure;
  while (!call.args.empty()) {
    const int64_t samples = call.args.Accept("SAMPLES", 1) ? call.args.NextInt64() : -1;
    if (samples < 0) throw SyntaxError();
    rows = samples == 0 ? UINT64_MAX : std::max<uint64_t>(samples, kRowsToMeasure);
  }
  const Key key = Inspect(call, name);
  key.exists() ? call.reply.Integer(StoredBytes(key, rows)) : call.reply.Null();
}

// clang-format off
constexpr Command kKeyCommands[] = {
    {.name = "copy", .arity = AtLeast(3), .flags = kWrite | kGrows, .keys = {KeyAt(1, kReads), KeyAt(2, kReplaces)},
     .run = Copy, .syntax = "source destination [DB index] [REPLACE]", .summary = "Copies a key."},
    {.name = "del", .arity = AtLeast(2), .flags = kWrite, .keys = {KeysFrom(1, kRM | kDelete)}, .run = Del,
     .syntax = "key...", .summary = "Deletes keys, in constant time for each."},
    {.name = "exists", .arity = AtLeast(2), .flags = kReadOnly | kFast, .keys = {KeysFrom(1, kRO)},
     .run = CountExisting<&Call::Peek>, .syntax = "key...", .summary = "Counts the keys that exist."},
    {.name = "move", .arity = Exactly(3), .flags = kWrite | kFast, .keys = {KeyAt(1, kUpdates | kAccess)}, .run = Move,
     .syntax = "key index", .summary = "Moves a key to another database."},
    {.name = "object|encoding", .arity = Exactly(3), .flags = kReadOnly, .keys = {KeyAt(2, kRO)}, .run = ObjectEncoding,
     .syntax = "key", .summary = "Names the backing of a value, in Redis's terms."},
    {.name = "object|freq", .arity = Exactly(3), .flags = kReadOnly, .keys = {KeyAt(2, kRO)},
     .run = ObjectFigure<AccessFrequency>, .syntax = "key", .summary = "Estimates how often a key is used."},
    {.name = "object|idletime", .arity = Exactly(3), .flags = kReadOnly, .keys = {KeyAt(2, kRO)},
     .run = ObjectFigure<IdleSeconds>, .syntax = "key", .summary = "Gives the seconds since a key was last used."},
    {.name = "object|refcount", .arity = Exactly(3), .flags = kReadOnly, .keys = {KeyAt(2, kRO)},
     .run = ObjectFigure<ReferenceCount>, .syntax = "key", .summary = "Counts the keys that share a value: one."},
    {.name = "rename", .arity = Exactly(3), .flags = kWrite,
     .keys = {KeyAt(1, kDeletes | kAccess), KeyAt(2, kReplaces)}, .run = Rename, .syntax = "key newkey",
     .summary = "Renames a key."},
    {.name = "renamenx", .arity = Exactly(3), .flags = kWrite | kFast,
     .keys = {KeyAt(1, kDeletes | kAccess), KeyAt(2, kOW | kInsert)}, .run = RenameNx, .syntax = "key newkey",
     .summary = "Renames a key, if the new name is free."},
    {.name = "touch", .arity = AtLeast(2), .flags = kReadOnly | kFast, .keys = {KeysFrom(1, kRO)},
     .run = CountExisting<&Call::Read>, .syntax = "key...", .summary = "Marks keys as used, and counts them."},
    {.name = "type", .arity = Exactly(2), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kRO)}, .run = Type,
     .syntax = "key", .summary = "Names the type of a value."},
    {.name = "unlink", .arity = AtLeast(2), .flags = kWrite | kFast, .keys = {KeysFrom(1, kRM | kDelete)}, .run = Del,
     .syntax = "key...", .summary = "The same as DEL."},
};

constexpr Command kMemoryCommands[] = {
    {.name = "memory|usage", .arity = AtLeast(3), .flags = kReadOnly, .keys = {KeyAt(2, kRO)}, .run = MemoryUsage,
     .syntax = "key [SAMPLES count]", .summary = "Estimates the bytes that a key's rows take."},
};
// clang-format on

}  // namespace

CommandFamily KeyCommands() { return {"generic", kKeyspaceCategory, kKeyCommands}; }
CommandFamily KeyMemoryCommands() { return {"server", 0, kMemoryCommands}; }

}  // namespace scoria
