#include "tools/admin/cluster_site.h"

#include <fmt/core.h>

#include <thread>

#include "base/mutex.h"
#include "base/text.h"
#include "tools/admin/terminal.h"

namespace scoria {

using namespace std::chrono_literals;

ClusterSite::ClusterSite(const AdminOptions& options) : options_(options), etcd_(options.etcd, 5s) {}

ClusterMap ClusterSite::Read() {
  return Edit([](ClusterMap& /*map*/) { return false; });
}

void ClusterSite::Create(ClusterMap map) {
  if (etcd_.Swap({std::move(map), /*revision=*/0}).swapped) return;
  throw std::runtime_error(fmt::format("etcd has a cluster named {} already", Quote(options_.etcd.name)));
}

ClusterMap ClusterSite::Restore(ClusterMap map) {
  const MapAtRevision now = etcd_.Read();
  if (now.revision != 0 && now.map.id != map.id) throw std::runtime_error("etcd has another cluster of that name");
  if (now.map.version >= map.version) return now.map;
  // It keeps its version, since it may get the very revision that the nodes know, and they would not see a change.
  if (!etcd_.Swap({map, now.revision}).swapped) throw std::runtime_error("the map in etcd has changed meanwhile");
  return map;
}

ClusterMap ClusterSite::Edit(absl::FunctionRef<bool(ClusterMap&)> edit) {
  for (MapAtRevision now = etcd_.Read();;) {
    if (now.revision == 0)
      throw std::runtime_error(fmt::format("etcd has no cluster named {}", Quote(options_.etcd.name)));
    if (!edit(now.map)) return now.map;
    ++now.map.version;
    EtcdMap::Outcome outcome = etcd_.Swap(now);
    if (outcome.swapped) return now.map;
    now = std::move(outcome.now);
  }
}

Address ClusterSite::AddressOf(const ClusterNode& node) const {
  return node.AddressFor(!options_.server.tls.ca_cert_file.empty());
}

Remote ClusterSite::Connect(const Address& address) const {
  ServerAddress server = options_.server;
  server.address = address;
  server.timeout = 1min;
  return Remote(server);
}

NodeStatus ClusterSite::StatusAt(const Address& address, uint64_t version) const {
  ServerAddress server = options_.server;
  server.address = address;
  server.timeout = 2s;
  const Value reply = RunOnServer(server, {"REPLCONF", "CLUSTER", "STATUS", std::to_string(version)});
  if (reply.kind == Value::Kind::kError)
    throw std::runtime_error(fmt::format("{} says {}", server.Name(), Quote(reply.text)));
  return NodeStatus::Decode(reply.text);
}

std::optional<NodeStatus> ClusterSite::StatusOf(const ClusterNode& node, uint64_t version) const try {
  NodeStatus status = StatusAt(AddressOf(node), version);
  return status.node.id == node.id ? std::optional(std::move(status)) : std::nullopt;
} catch (const std::runtime_error&) {
  return std::nullopt;
}

std::string ClusterSite::IdAt(const ClusterMap& map, const Address& address) const {
  for (const Shard& shard : map.shards) {
    for (const ClusterNode& node : shard.nodes) {
      if (node.AddressFor(false) == address || node.AddressFor(true) == address) return node.id;
    }
  }
  std::string id = StatusAt(address).node.id;
  if (map.ShardOfNode(id) != nullptr) return id;
  throw std::runtime_error(fmt::format("{}:{} is not in the cluster", address.host, address.port));
}

bool ClusterSite::Await(std::string_view stage, std::chrono::milliseconds patience,
                        absl::FunctionRef<bool()> condition) {
  for (const Deadline deadline = After(patience); !condition(); std::this_thread::sleep_for(50ms)) {
    if (!stage.empty()) ShowProgress(stage, 0, 1);
    if (After({}) >= deadline) return false;
  }
  return true;
}

void ClusterSite::Announce(const ClusterMap& map) const {
  for (const Shard& shard : map.shards) {
    for (const ClusterNode& node : shard.nodes) {
      Await("telling the nodes", 10s, [&] {
        const std::optional<NodeStatus> status = StatusOf(node, map.version);
        return !status || status->version >= map.version;
      });
    }
  }
}

}  // namespace scoria
