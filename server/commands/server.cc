#include "server/app/server.h"

#include "base/errors.h"
#include "base/log.h"
#include "server/app/redis_files.h"
#include "server/clients/client.h"
#include "server/exec/call.h"
#include "storage/backup/saver.h"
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
  if (call.server.saver().status().in_progress) throw SaveInProgressError();
  WarnOfStaleRdbFile(call.config);
  call.server.saver().Save();
  call.reply.Ok();
}

void BackgroundSave(Call& call) {
  const bool schedule = call.args.Accept("SCHEDULE");
  call.args.ExpectEnd();
  WarnOfStaleRdbFile(call.config);
  Saver& saver = call.server.saver();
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
  call.server.store().disk().FlushMemtables();
  call.reply.Status("Background append only file rewriting started");
}

void LastSave(Call& call) { call.reply.Integer(call.server.saver().status().last_save_s); }

void Compact(Call& call) {
  call.server.reclaimer().ReclaimAll();
  call.reply.Ok();
}

void Shutdown(Call& call) {
  bool save = false;
  bool no_save = false;
  bool force = false;
  if (call.args.size() == 1 && call.args.Accept("ABORT")) throw Error("No shutdown in progress.");
  while (!call.args.empty()) {
    if (!no_save && call.args.Accept("SAVE")) save = true;
    else if (!save && call.args.Accept("NOSAVE")) no_save = true;
    else if (call.args.Accept("FORCE")) force = true;
    else if (!call.args.Accept("NOW")) throw SyntaxError();
  }
  if (save) call.txn.RequireWorker();
  try {
    if (save) call.server.saver().Save();
  } catch (const StorageError& error) {
    Log(LogLevel::kWarning, "The save before shutting down failed: {}", error.what());
    if (!force) throw Error("Errors trying to SHUTDOWN. Check logs.");
  }
  call.client.parked = true;  // For good: the connection closes when the process has let go of its data.
  call.server.RequestShutdown();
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
     .run = Shutdown,
     .syntax = "[NOSAVE | SAVE] [NOW] [FORCE] [ABORT]", .summary = "Syncs the log and stops the server."},
    {.name = "time", .arity = Exactly(1), .flags = kAnyTime | kFast, .run = Time,
     .summary = "Gives the server's clock, in seconds and microseconds."},
};
// clang-format on

}  // namespace

CommandFamily ServerCommands() { return {"server", 0, kCommands}; }

}  // namespace scoria
