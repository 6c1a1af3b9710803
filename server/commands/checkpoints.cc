#include <fmt/chrono.h>

#include "base/errors.h"
#include "base/file_names.h"
#include "base/log.h"
#include "server/commands/subsystems.h"
#include "server/exec/call.h"
#include "storage/backup/backup_service.h"

namespace scoria {
namespace {

std::string NextName(Arguments& args) {
  const std::string_view name = args.Next();
  args.ExpectEnd();
  if (IsPlainFileName(name)) return std::string(name);
  throw Error("a checkpoint's name is up to 128 letters, digits, '.', '-' and '_', and does not start with '.'");
}

std::string NameForTime(int64_t time_us) {
  return fmt::format("{:%Y%m%d-%H%M%S}-{:06}", fmt::gmtime(time_us / 1'000'000), time_us % 1'000'000);
}

void Create(Call& call) {
  const std::string name = call.args.empty() ? NameForTime(call.txn.now_us()) : NextName(call.args);
  if (!call.subsystems().backups.checkpoints().Create(name)) throw Error("checkpoint '{}' already exists", name);
  call.reply.Bulk(call.subsystems().backups.checkpoints().PathOf(name));
}

void CheckpointDelete(Call& call) {
  const std::string name = NextName(call.args);
  if (!call.subsystems().backups.checkpoints().Delete(name)) throw Error("no such checkpoint '{}'", name);
  call.reply.Ok();
}

void CheckpointList(Call& call) {
  const std::vector<std::string> names = call.subsystems().backups.checkpoints().List();
  call.reply.Array(names.size());
  for (const std::string& name : names) call.reply.Bulk(name);
}

CommandError SaveInProgressError() { return Error("Background save already in progress"); }

void Save(Call& call) {
  Saver& saver = call.subsystems().backups.saver();
  if (saver.status().in_progress) throw SaveInProgressError();
  try {
    saver.Save();
  } catch (const StorageError& error) {
    Log(LogLevel::kWarning, "SAVE failed: {}", error.what());
    throw Error("{}", error.what());
  }
  call.reply.Ok();
}

void BackgroundSave(Call& call) {
  const bool schedule = call.args.Accept("SCHEDULE");
  call.args.ExpectEnd();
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

void LastSave(Call& call) { call.reply.Integer(call.subsystems().backups.saver().status().last_save_s); }

constexpr uint32_t kCheckpointChore = kAdmin | kNoScript | kNoMulti | kUnrepeatable | kOnWorker;

// clang-format off
constexpr Command kCheckpointCommands[] = {
    {.name = "bgsave", .arity = AtLeast(1), .flags = kCheckpointChore & ~kNoMulti, .run = BackgroundSave, .syntax = "[SCHEDULE]",
     .summary = "Starts a SAVE in the background."},
    {.name = "checkpoint|create", .arity = AtLeast(2), .flags = kCheckpointChore, .run = Create, .syntax = "[name]",
     .summary = "Makes a consistent copy of the data out of hard links, and gives its path."},
    {.name = "checkpoint|delete", .arity = Exactly(3), .flags = kCheckpointChore, .run = CheckpointDelete, .syntax = "name",
     .summary = "Removes a checkpoint."},
    {.name = "checkpoint|list", .arity = Exactly(2), .flags = kCheckpointChore, .run = CheckpointList,
     .summary = "Gives the names of the checkpoints."},
    {.name = "lastsave", .arity = Exactly(1), .flags = kAnyTime | kFast,
     .categories = kAdminCategory | kDangerousCategory, .run = LastSave,
     .summary = "Gives the time at which the RDB file was last replaced."},
    {.name = "save", .arity = Exactly(1), .flags = kCheckpointChore, .run = Save,
     .summary = "Writes an RDB file, and a checkpoint in `checkpoints/save` that a server can start from."},
};
// clang-format on

}  // namespace

CommandFamily CheckpointCommands() { return {"server", 0, kCheckpointCommands}; }

}  // namespace scoria
