
#include "server/app/redis_files.h"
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

CommandError SaveInProgressError() { return Error("Background save already in progress"); }

void Save(Call& call) {
  if (call.subsystems().backups.saver().status().in_progress) throw SaveInProgressError();
  WarnOfStaleRdbFile(call.config);
  call.subsystems().backups.saver().Save();
  call.reply.Ok();
}

void BackgroundSave(Call& call) {
  const bool schedule = call.args.Accept("SCHEDULE");
  call.args.ExpectEnd();
  WarnOfStaleRdbFile(call.config);
  Saver& saver = call.subsystems().backups.saver();
  if (call.is_nested()) {  // The checkpoint must hold the transaction's own writes.
    call.AfterReply([&saver] { saver.SaveInBackground(/*or_schedule=*/true); });
  } else if (saver.SaveInBackground(schedule)) {
    return call.reply.Status("Background saving started");
  } else if (!schedule) {
    throw SaveInProgressError();
  }
  call.reply.Status("Background saving scheduled");
}

// The write-ahead log is Scoria's append-only file, and it is dropped once what it holds is in table files. The reply
// is Redis's, though the work is over by then.
void RewriteLog(Call& call) {
  call.runtime.store.FlushMemtables();
  call.reply.Status("Background append only file rewriting started");
}

void LastSave(Call& call) { call.reply.Integer(call.subsystems().backups.saver().status().last_save_s); }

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
constexpr Command kCommands[] = {
    {.name = "bgrewriteaof", .arity = Exactly(1), .flags = kChore, .run = RewriteLog,
     .summary = "Empties the write-ahead log into table files."},
    {.name = "bgsave", .arity = AtLeast(1), .flags = kChore, .run = BackgroundSave, .syntax = "[SCHEDULE]",
     .summary = "Starts a SAVE in the background."},
    {.name = "compact", .arity = Exactly(1), .flags = kChore | kNoMulti, .run = Compact,
     .summary = "Gives back the space of deleted data now."},
    {.name = "lastsave", .arity = Exactly(1), .flags = kAnyTime | kFast,
     .categories = kAdminCategory | kDangerousCategory, .run = LastSave, .summary = "Gives the time of the last SAVE."},
    {.name = "save", .arity = Exactly(1), .flags = kChore | kNoMulti, .run = Save,
     .summary = "Makes a checkpoint in `checkpoints/save`, which a server can start from."},
    {.name = "shutdown", .arity = AtLeast(1), .flags = (kChore & ~kOnWorker) | kAnyTime | kNoMulti | kAllowBusy,
     .run = ShutDown,
     .syntax = "[NOSAVE | SAVE] [NOW] [FORCE] [ABORT]", .summary = "Lets replicas catch up, syncs the log and stops."},
    {.name = "time", .arity = Exactly(1), .flags = kAnyTime | kFast, .run = Time,
     .summary = "Gives the server's clock, in seconds and microseconds."},
};
// clang-format on

}  // namespace

CommandFamily ServerCommands() { return {"server", 0, kCommands}; }

}  // namespace scoria
