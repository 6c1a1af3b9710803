#pragma once

#include <absl/functional/function_ref.h>

#include "server/topology/etcd.h"
#include "server/topology/node_state.h"
#include "tools/admin/commands.h"
#include "tools/admin/remote.h"

namespace scoria {

// A cluster as scoria-admin reaches it: the map in etcd, and the nodes. Throws std::runtime_error.
class ClusterSite {
 public:
  explicit ClusterSite(const AdminOptions& options);

  // As it is now. Throws if there is none.
  ClusterMap Read();
  // Throws if there is one already.
  void Create(ClusterMap map);
  // Puts a map that the nodes have saved in the place of none, or of an older one.
  ClusterMap Restore(ClusterMap map);
  // `edit` may run again, on a newer map. It returns false if there is nothing to change.
  ClusterMap Edit(absl::FunctionRef<bool(ClusterMap&)> edit);

  // The node's TLS port if --cacert was given, and otherwise its plain one.
  Address AddressOf(const ClusterNode& node) const;
  Remote Connect(const Address& address) const;
  // The node is hurried to read the map, if it is behind `version`.
  NodeStatus StatusAt(const Address& address, uint64_t version = 0) const;
  std::optional<NodeStatus> StatusOf(const ClusterNode& node, uint64_t version = 0) const;  // Nothing if it is away.
  // The id of the node that listens there, or that the map says does.
  std::string IdAt(const ClusterMap& map, const Address& address) const;

  // Returns false if `condition` is still not met after `patience`.
  static bool Await(std::string_view stage, std::chrono::milliseconds patience, absl::FunctionRef<bool()> condition);
  // Waits until every node that answers acts on this map.
  void Announce(const ClusterMap& map) const;

 private:
  const AdminOptions& options_;
  EtcdMap etcd_;
};

}  // namespace scoria
