#include "server/commands/families.h"

#include <vector>

#include "base/text.h"
#include "server/exec/call.h"

namespace scoria {
namespace {

// clang-format off
std::vector<CommandFamily> AllFamilies() {
  return {
      AclCommands(),
      AllocatorCommands(),
      BitfieldCommands(),
      BitmapCommands(),
      BloomFilterCommands(),
      CheckpointCommands(),
      ClientAdminCommands(),
      ClientCommands(),
      ClusterCommands(),
      CommandCommands(),
      ConfigCommands(),
      ConnectionCommands(),
      CounterCommands(),
      CuckooFilterCommands(),
      DatabaseCommands(),
      DebugCommands(),
      DiagnosticCommands(),
      DumpCommands(),
      ExpiryCommands(),
      FunctionCommands(),
      GeoPlaceCommands(),
      GeoSearchCommands(),
      HashCommands(),
      HashDeadlineCommands(),
      HyperLogLogCommands(),
      InfoCommands(),
      JsonArrayCommands(),
      JsonDocumentCommands(),
      JsonReadingCommands(),
      JsonScalarCommands(),
      KeyCommands(),
      KeyMemoryCommands(),
      LcsCommands(),
      ListElementCommands(),
      ListMoveCommands(),
      ListQueueCommands(),
      MigrateCommands(),
      PubSubCommands(),
      RoleCommands(),
      ScanCommands(),
      ScriptingCommands(),
      ServerCommands(),
      SetAlgebraCommands(),
      SetCommands(),
      SortCommands(),
      SortedSetAlgebraCommands(),
      SortedSetMemberCommands(),
      SortedSetQueueCommands(),
      SortedSetRangeCommands(),
      StreamEntryCommands(),
      StreamFinishingCommands(),
      StreamGroupCommands(),
      StreamInfoCommands(),
      StreamPendingCommands(),
      StreamReadingCommands(),
      StringRangeCommands(),
      StringValueCommands(),
      SyncCommands(),
      TrackingCommands(),
      TransactionCommands(),
      WaitCommands(),
  };
}
// clang-format on

}  // namespace

void ListSubcommands(Call& call) {
  const CommandEntry& container = *call.command.container;
  call.reply.Array(1 + 2 * container.subcommands.size());
  call.reply.Status(Uppercase(container.name) + " takes one of these subcommands:");
  for (const CommandEntry* subcommand : container.subcommands) {
    const std::string word = Uppercase(subcommand->name.substr(container.name.size() + 1));
    call.reply.Status(subcommand->syntax.empty() ? word : fmt::format("{} {}", word, subcommand->syntax));
    call.reply.Status(fmt::format("    {}", subcommand->summary));
  }
}

void InstallAllCommands() { InstallCommands(AllFamilies(), ListSubcommands); }

}  // namespace scoria
