#include "server/cluster/cluster.h"

#include "server/config/setting.h"
#include "server/spec/command_error.h"
#include "storage/engine/store.h"
#include "storage/shard/ownership.h"

namespace scoria {

NodeFile Cluster::Identify(const Config& config) {
  if (config.cluster.uses_etcd() && !config.cluster.enabled)
    throw ConfigError("'cluster-etcd' needs 'cluster-enabled yes'");
  if (config.cluster.enabled && config.replication.primary) {
    throw ConfigError("'replicaof' is not allowed in cluster mode, where the map says who follows whom");
  }
  NodeFile file = NodeFile::Load(config.dir);
  if (config.cluster.uses_etcd()) return file;
  // A mistake in its settings must not turn a shard into a server that claims every key.
  if (file.last.map.ShardOfNode(file.id) != nullptr) {
    throw ConfigError(
        "the data is that of a node of a cluster. Set 'cluster-etcd'; or, to use it alone, remove cluster.json from "
        "the data directory");
  }
  return {.id = config.cluster.enabled ? file.id : ""};
}

Role Cluster::RoleAtStart(const Config& config, const NodeFile& file) {
  const bool is_mirror =
      config.cluster.uses_etcd() ? Member::StartsAsMirror(file) : config.replication.primary.has_value();
  return is_mirror ? Role::kMirror : Role::kPrimary;
}

Cluster::Cluster(const Runtime& runtime, Routes& routes, Replication& replication, NodeFile file)
    : keeper_(runtime), relay_(runtime) {
  const std::shared_ptr<const Config> config = runtime.config.Get();
  Store& store = runtime.store;
  if (!config->cluster.uses_etcd() && (!store.slots().owned.all() || store.slots().pending)) {
    if (store.is_replica())
      throw ConfigError("the data is that of one shard of a cluster. Start it once without 'replicaof'");
    LeaveCluster(store, config->limits);
  }
  if (!config->cluster.enabled) return;
  for (DbIndex db = 1; db < store.databases(); ++db) {
    if (store.LoggedCounts(db).keys > 0)
      throw ConfigError(fmt::format("cluster mode has only database 0, and the data has keys in database {}", db));
  }
  file.Save(store.directory().path());
  if (config->cluster.uses_etcd()) {
    member_.emplace(runtime, routes, replication, keeper_, std::move(file));
  } else {
    routes.SetDuties({.leads = true, .served = AllSlots()});
  }
}

void Cluster::Start() {
  using namespace std::chrono_literals;
  if (!member_) return;
  member_->Start();
  janitor_.emplace("janitor", [this] { return keeper_.DeleteSomeStrays() ? 0ms : 50ms; });
}

Member& Cluster::member() {
  if (!member_) throw Error("this server was not started with 'cluster-enabled yes' and 'cluster-etcd'");
  return *member_;
}

SlotKeeper& Cluster::keeper() {
  member();
  return keeper_;
}

BackupPolicy BackupPolicyFor(const Config& config, const Routes& routes) {
  constexpr size_t kDigitsInName = 8;
  BackupPolicy policy = config.backup;
  if (!config.cluster.uses_etcd() || policy.directory.empty()) return policy;
  const std::string shard_id = routes.shard_id();
  if (policy.directory.ends_with('/')) policy.directory.pop_back();
  policy.directory =
      shard_id.empty() ? "" : fmt::format("{}/shard-{}", policy.directory, shard_id.substr(0, kDigitsInName));
  return policy;
}

}  // namespace scoria
