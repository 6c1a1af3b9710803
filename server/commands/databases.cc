#include "server/commands/common/databases.h"

#include "server/access/user.h"
#include "server/clients/client.h"
#include "server/clients/clients.h"

namespace scoria {
namespace {

void DbSize(Call& call) {
  call.IsolateIfNested();
  call.reply.Integer(call.txn.Counts(call.session.db).keys);
}

// Both ways are the same here: the keys go at once, and their space later.
void ParseFlushMode(Arguments& args) {
  if (!args.Accept("ASYNC")) args.Accept("SYNC");
  args.ExpectEnd();
}

// So that the log and the archive can say who it was, and when.
void Audit(Call& call, std::string command) {
  call.txn.AddEffect({.kind = Effect::Kind::kAudit,
                      .key = call.client.user()->name(),
                      .text = call.client.peer.address,
                      .subkeys = {std::move(command)}});
}

void FlushDb(Call& call) {
  ParseFlushMode(call.args);
  call.txn.Flush(call.session.db);
  Audit(call, fmt::format("FLUSHDB of database {}", call.session.db));
  call.reply.Ok();
}

void FlushAll(Call& call) {
  ParseFlushMode(call.args);
  for (DbIndex db = 0; db < call.txn.databases(); ++db) call.txn.Flush(db);
  Audit(call, "FLUSHALL");
  call.reply.Ok();
}

// A watched key that a swap brings into being has changed.
void AnnounceArrivals(Call& call, DbIndex db) {
  for (std::string& name : call.clients().watches.KeysIn(db)) {
    if (!Key(call.txn, db, name, Transaction::Use::kIgnored).exists()) continue;
    call.txn.AddEffect({Effect::Kind::kKeyChanged, db, std::move(name)});
  }
}

void SwapDb(Call& call) {
  RefuseInCluster(call, "SWAPDB");
  const int64_t first = ToInt32(call.args.Next(), "invalid first DB index");
  const int64_t second = ToInt32(call.args.Next(), "invalid second DB index");
  call.txn.Swap(CheckedDb(call, first), CheckedDb(call, second));
  if (first != second) {
    for (const int64_t db : {first, second}) AnnounceArrivals(call, db);
  }
  Audit(call, fmt::format("SWAPDB {} {}", first, second));
  call.reply.Ok();
}

// clang-format off
constexpr Command kDatabaseCommands[] = {
    {.name = "dbsize", .arity = Exactly(1), .flags = kReadOnly | kFast, .run = DbSize,
     .summary = "Counts the keys of the database."},
    {.name = "flushall", .arity = AtLeast(1), .flags = kWrite, .categories = kDangerousCategory, .run = FlushAll,
     .syntax = "[ASYNC | SYNC]", .summary = "Deletes the keys of every database, in constant time."},
    {.name = "flushdb", .arity = AtLeast(1), .flags = kWrite, .categories = kDangerousCategory, .run = FlushDb,
     .syntax = "[ASYNC | SYNC]", .summary = "Deletes the keys of the database, in constant time."},
    {.name = "swapdb", .arity = Exactly(3), .flags = kWrite | kFast, .categories = kDangerousCategory, .run = SwapDb,
     .syntax = "index1 index2", .summary = "Exchanges the contents of two databases."},
};
// clang-format on

}  // namespace

CommandFamily DatabaseCommands() { return {"server", kKeyspaceCategory, kDatabaseCommands}; }

}  // namespace scoria
