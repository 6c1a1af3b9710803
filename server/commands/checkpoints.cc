
#include <fmt/chrono.h>

#include "base/file_names.h"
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

void Delete(Call& call) {
  const std::string name = NextName(call.args);
  if (!call.subsystems().backups.checkpoints().Delete(name)) throw Error("no such checkpoint '{}'", name);
  call.reply.Ok();
}

void List(Call& call) {
  const std::vector<std::string> names = call.subsystems().backups.checkpoints().List();
  call.reply.Array(names.size());
  for (const std::string& name : names) call.reply.Bulk(name);
}

constexpr uint32_t kChore = kAdmin | kNoScript | kNoMulti | kUnrepeatable | kOnWorker;

// clang-format off
constexpr Command kCommands[] = {
    {.name = "checkpoint|create", .arity = AtLeast(2), .flags = kChore, .run = Create, .syntax = "[name]",
     .summary = "Makes a consistent copy of the data out of hard links, and gives its path."},
    {.name = "checkpoint|delete", .arity = Exactly(3), .flags = kChore, .run = Delete, .syntax = "name",
     .summary = "Removes a checkpoint."},
    {.name = "checkpoint|list", .arity = Exactly(2), .flags = kChore, .run = List,
     .summary = "Gives the names of the checkpoints."},
};
// clang-format on

}  // namespace

CommandFamily CheckpointCommands() { return {"server", 0, kCommands}; }

}  // namespace scoria
