#include "server/clients/client.h"
#include "server/commands/subsystems.h"
#include "server/exec/call.h"
#include "server/replication/shutdown.h"
#include "storage/backup/backup_service.h"
#include "storage/engine/store.h"
#include "storage/maintenance/reclaimer.h"

namespace scoria {
namespace {

void Time(Call& call) {
  call.reply.Array(2);
  call.reply.Bulk(std::to_string(call.txn.now_us() / 1'000'000));
  call.reply.Bulk(std::to_string(call.txn.now_us() % 1'000'000));
}

// The write-ahead log is Scoria's append-only file, and it is dropped once what it holds is in table files. The reply
// is Redis's, though the work is over by then.
void RewriteLog(Call& call) {
  call.runtime.store.FlushMemtables();
  call.reply.Status("Background append only file rewriting started");
}

void Compact(Call& call) {
  call.subsystems().reclaimer.ReclaimAll();
  call.reply.Ok();
}

// The reply is an error, or none: the client stays blocked until the process has gone.
void ShutDown(Call& call) {
  Shutdown& shutdown = call.subsystems().shutdown;
  if (call.args.size() == 1 && call.args.Accept("ABORT")) {
    if (!shutdown.Abort()) throw Error("No shutdown in progress.");
    return call.reply.Ok();
  }
  Shutdown::Terms terms;
  for (bool no_save = false; !call.args.empty();) {
    if (!no_save && call.args.Accept("SAVE"))
      terms.save = [&saver = call.subsystems().backups.saver()] { saver.Save(); };
    else if (!terms.save && call.args.Accept("NOSAVE")) no_save = true;
    else if (call.args.Accept("FORCE")) terms.force = true;
    else if (call.args.Accept("NOW")) terms.now = true;
    else throw SyntaxError();
  }
  if (!call.Block({})) throw Error("SHUTDOWN cannot wait here");
  call.AfterReply([&shutdown, terms, asker = call.client.id] { shutdown.Begin(terms, asker); });
}

constexpr uint32_t kChore = kAdmin | kNoScript | kUnrepeatable | kOnWorker;

// clang-format off
constexpr Command kServerCommands[] = {
    {.name = "bgrewriteaof", .arity = Exactly(1), .flags = kChore, .run = RewriteLog,
     .summary = "Empties the write-ahead log into table files."},
    {.name = "compact", .arity = Exactly(1), .flags = kChore | kNoMulti, .run = Compact,
     .summary = "Gives back the space of deleted data now."},
    {.name = "shutdown", .arity = AtLeast(1), .flags = (kChore & ~kOnWorker) | kAnyTime | kNoMulti | kAllowBusy,
     .run = ShutDown,
     .syntax = "[NOSAVE | SAVE] [NOW] [FORCE] [ABORT]", .summary = "Lets replicas catch up, syncs the log and stops."},
    {.name = "time", .arity = Exactly(1), .flags = kAnyTime | kFast, .run = Time,
     .summary = "Gives the server's clock, in seconds and microseconds."},
};
// clang-format on

}  // namespace

CommandFamily ServerCommands() { return {"server", 0, kServerCommands}; }

}  // namespace scoria
