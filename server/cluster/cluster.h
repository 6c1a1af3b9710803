#pragma once

#include <optional>

#include "base/periodic_task.h"
#include "server/cluster/member.h"
#include "server/cluster/relay.h"
#include "storage/engine/role.h"

namespace scoria {

// Cluster mode, in whichever form the settings ask for: none, a cluster of one, or a node of a cluster on etcd.
class Cluster {
 public:
  // Reads who this node is, before its store is opened. The id is empty outside cluster mode. Throws ConfigError.
  static NodeFile Identify(const Config& config);
  static Role RoleAtStart(const Config& config, const NodeFile& file);

  // Throws ConfigError if the store holds what that mode cannot serve.
  Cluster(const Runtime& runtime, Routes& routes, Replication& replication, NodeFile file);
  void Start();

  // Each throws CommandError in a mode that has none.
  Member& member();
  SlotKeeper& keeper();
  Relay& relay() { return relay_; }

 private:
  SlotKeeper keeper_;
  Relay relay_;
  std::optional<Member> member_;
  std::optional<PeriodicTask> janitor_;
};

// Where a node keeps its backups: each shard has a folder of its own in the repository, and a node that is in none
// makes no backups.
BackupPolicy BackupPolicyFor(const Config& config, const Routes& routes);

}  // namespace scoria
