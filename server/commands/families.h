#pragma once

#include <vector>

#include "server/spec/command.h"

namespace scoria {

// Each is defined beside its handlers.
CommandFamily AclCommands();
CommandFamily AllocatorCommands();
CommandFamily BitfieldCommands();
CommandFamily BitmapCommands();
CommandFamily BloomFilterCommands();
CommandFamily CheckpointCommands();
CommandFamily ClientAdminCommands();
CommandFamily ClientCommands();
CommandFamily ClusterCommands();
CommandFamily CommandCommands();
CommandFamily ConfigCommands();
CommandFamily ConnectionCommands();
CommandFamily CounterCommands();
CommandFamily CuckooFilterCommands();
CommandFamily DatabaseCommands();
CommandFamily DebugCommands();
CommandFamily DiagnosticCommands();
CommandFamily DumpCommands();
CommandFamily ExpiryCommands();
CommandFamily FunctionCommands();
CommandFamily GeoPlaceCommands();
CommandFamily GeoSearchCommands();
CommandFamily HashCommands();
CommandFamily HashDeadlineCommands();
CommandFamily HyperLogLogCommands();
CommandFamily InfoCommands();
CommandFamily KeyCommands();
CommandFamily KeyMemoryCommands();
CommandFamily LcsCommands();
CommandFamily ListElementCommands();
CommandFamily ListMoveCommands();
CommandFamily ListQueueCommands();
CommandFamily MigrateCommands();
CommandFamily PubSubCommands();
CommandFamily ReplicationCommands();
CommandFamily ScanCommands();
CommandFamily ScriptingCommands();
CommandFamily ServerCommands();
CommandFamily SetAlgebraCommands();
CommandFamily SetCommands();
CommandFamily SortCommands();
CommandFamily SortedSetAlgebraCommands();
CommandFamily SortedSetMemberCommands();
CommandFamily SortedSetQueueCommands();
CommandFamily SortedSetRangeCommands();
CommandFamily StreamEntryCommands();
CommandFamily StreamFinishingCommands();
CommandFamily StreamGroupCommands();
CommandFamily StreamInfoCommands();
CommandFamily StreamPendingCommands();
CommandFamily StreamReadingCommands();
CommandFamily StringRangeCommands();
CommandFamily StringValueCommands();
CommandFamily TrackingCommands();
CommandFamily TransactionCommands();
CommandFamily WaitCommands();

// clang-format off
inline std::vector<CommandFamily> AllFamilies() {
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
      KeyCommands(),
      KeyMemoryCommands(),
      LcsCommands(),
      ListElementCommands(),
      ListMoveCommands(),
      ListQueueCommands(),
      MigrateCommands(),
      PubSubCommands(),
      ReplicationCommands(),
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
      TrackingCommands(),
      TransactionCommands(),
      WaitCommands(),
  };
}
// clang-format on

}  // namespace scoria
