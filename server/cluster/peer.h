// How the nodes of a cluster talk: over the clients' port, logged in as a replica is.
//
//   REPLCONF CLUSTER STATUS version            a NodeStatus. A node that is behind `version` reads etcd at once
//   REPLCONF CLUSTER HEARTBEAT primary epoch   the same, perhaps with a promise
//   REPLCONF CLUSTER HANDOVER node             asks the primary to make way for that replica
//   REPLCONF CLUSTER PUBLISH channel message   for the node's own subscribers
//   REPLCONF CLUSTER MAP                       the last that it saw
//
// Moving slots writes data, and so has a command of its own, CLUSTER SYNCSLOTS. See slot_keeper.h.
#pragma once

#include <absl/functional/function_ref.h>

#include <memory>
#include <span>
#include <stop_token>

#include "server/config/live_config.h"
#include "server/link/link.h"
#include "server/topology/node_state.h"

namespace scoria {

// A connection to another node, made when it is first needed and again after a failure. Throws std::runtime_error, for
// an error reply too; or Stopped.
class PeerLink {
 public:
  PeerLink(const LiveConfig& config, ClusterNode node, std::chrono::milliseconds timeout, std::stop_token stop);

  // Drops a connection that the other side has closed while it lay idle, so that the next request is not lost on it.
  void Check();
  void set_timeout(std::chrono::milliseconds timeout);
  void Send(Request request);
  Value Receive();
  Value Call(const std::vector<std::string>& words);

 private:
  const LiveConfig& config_;
  const ClusterNode node_;
  std::chrono::milliseconds timeout_;
  const std::stop_token stop_;
  std::unique_ptr<Link> link_;
};

// Asks each node until its status meets `condition`. Returns false if one cannot be asked, or once `patience` has gone.
bool AwaitNodes(const LiveConfig& config, std::span<const ClusterNode> nodes, uint64_t version,
                std::chrono::milliseconds patience, absl::FunctionRef<bool(const NodeStatus&)> condition);

// For as long as this, clients' commands may be held.
inline constexpr std::chrono::milliseconds kPatienceForReplicas(1000);

class Store;
// Syncs the log, and waits until these replicas have all of it.
bool AwaitReplicas(Store& store, const LiveConfig& config, std::span<const ClusterNode> replicas,
                   std::chrono::milliseconds patience);
std::vector<ClusterNode> ReplicasInSync(const Shard& shard);

}  // namespace scoria
