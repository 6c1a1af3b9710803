#pragma once

#include <vector>

#include "server/dispatch/command.h"

namespace scoria {

// Each is defined beside its handlers.
CommandFamily AclCommands();
CommandFamily AllocatorCommands();
CommandFamily BitfieldCommands();
CommandFamily BitmapCommands();
CommandFamily BloomFilterCommands();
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
CommandFamily ExpiryCommands();
CommandFamily FunctionCommands();
CommandFamily GeoPlaceCommands();
CommandFamily GeoSearchCommands();
CommandFamily HashCommands();
CommandFamily HashDeadlineCommands();
CommandFamily HyperLogLogCommands();
CommandFamily InfoCommands();
CommandFamily KeyCommands();
CommandFamily DumpCommands();
CommandFamily KeyMemoryCommands();
CommandFamily LcsCommands();
CommandFamily ListElementCommands();
CommandFamily ListMoveCommands();
CommandFamily ListQueueCommands();
CommandFamily PubSubCommands();
CommandFamily ScanCommands();
CommandFamily ScriptingCommands();
CommandFamily ServerCommands();
CommandFamily CheckpointCommands();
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
CommandFamily StringCommands();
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
      ExpiryCommands(),
      FunctionCommands(),
      GeoPlaceCommands(),
      GeoSearchCommands(),
      HashCommands(),
      HashDeadlineCommands(),
      HyperLogLogCommands(),
      InfoCommands(),
      KeyCommands(),
      DumpCommands(),
      KeyMemoryCommands(),
      LcsCommands(),
      ListElementCommands(),
      ListMoveCommands(),
      ListQueueCommands(),
      PubSubCommands(),
      ScanCommands(),
      ScriptingCommands(),
      ServerCommands(),
      CheckpointCommands(),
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
      StringCommands(),
      TrackingCommands(),
      TransactionCommands(),
      WaitCommands(),
  };
}
// clang-format on

}  // namespace scoria
