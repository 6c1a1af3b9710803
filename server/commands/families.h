#pragma once

#include "server/spec/command.h"

namespace scoria {

// Call it first of all: even the parser of settings needs the commands, for the rules of `user`.
void InstallAllCommands();
// The handler of each HELP.
void ListSubcommands(Call& call);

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
CommandFamily JsonArrayCommands();
CommandFamily JsonDocumentCommands();
CommandFamily JsonReadingCommands();
CommandFamily JsonScalarCommands();
CommandFamily KeyCommands();
CommandFamily KeyMemoryCommands();
CommandFamily LcsCommands();
CommandFamily ListElementCommands();
CommandFamily ListMoveCommands();
CommandFamily ListQueueCommands();
CommandFamily MigrateCommands();
CommandFamily PubSubCommands();
CommandFamily RoleCommands();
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
CommandFamily SyncCommands();
CommandFamily TrackingCommands();
CommandFamily TransactionCommands();
CommandFamily WaitCommands();

}  // namespace scoria
