// The handlers of cluster mode, whose rows are in table.cc.
#pragma once

#include "server/exec/call.h"

namespace scoria {

// views.cc: the map, in each of the forms that clients ask for.
void ClusterInfo(Call& call);
void ClusterNodes(Call& call);
void ClusterReplicas(Call& call);
void ClusterShards(Call& call);
void ClusterSlots(Call& call);
void ClusterMyShardId(Call& call);

// peers.cc: what nodes and scoria-admin send. See server/cluster/peer.h and slot_keeper.h.
void AnswerPeer(Call& call);
void SyncSlots(Call& call);

}  // namespace scoria
