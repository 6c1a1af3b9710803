#include "server/cluster/peer.h"

#include <absl/cleanup/cleanup.h>

#include <thread>

#include "base/progress.h"
#include "server/link/link_options.h"
#include "storage/engine/store.h"
#include "storage/log/journal.h"

namespace scoria {

PeerLink::PeerLink(const LiveConfig& config, ClusterNode node, std::chrono::milliseconds timeout, std::stop_token stop)
    : config_(config), node_(std::move(node)), timeout_(timeout), stop_(std::move(stop)) {}

void PeerLink::Check() try {
  if (link_ && link_->HasInput({})) link_.reset();
} catch (const LinkError&) {
  link_.reset();
}

void PeerLink::set_timeout(std::chrono::milliseconds timeout) {
  timeout_ = timeout;
  if (link_) link_->set_timeout(timeout);
}

void PeerLink::Send(Request request) {
  absl::Cleanup drop = [this] { link_.reset(); };
  if (!link_) {
    const std::shared_ptr<const Config> config = config_.Get();
    LinkOptions options = OptionsForLinkTo(node_.AddressFor(config->replication.over_tls), *config);
    options.timeout = timeout_;
    link_ = ConnectToPeer(std::move(options), *config, stop_);
  }
  link_->Write(EncodeRequest(request));
  std::move(drop).Cancel();
}

Value PeerLink::Receive() {
  absl::Cleanup drop = [this] { link_.reset(); };
  Value reply = link_->Receive();
  if (reply.kind == Value::Kind::kError) ThrowRefusal(reply);
  std::move(drop).Cancel();
  return reply;
}

Value PeerLink::Call(const std::vector<std::string>& words) {
  Send(OwnedRequest(words).view());
  return Receive();
}

bool AwaitNodes(const LiveConfig& config, std::span<const ClusterNode> nodes, uint64_t version,
                std::chrono::milliseconds patience, absl::FunctionRef<bool(const NodeStatus&)> condition) try {
  const Deadline deadline = After(patience);
  for (const ClusterNode& node : nodes) {
    PeerLink link(config, node, patience, {});
    while (true) {
      const NodeStatus status =
          NodeStatus::Decode(link.Call({"REPLCONF", "CLUSTER", "STATUS", std::to_string(version)}).text);
      if (status.node.id != node.id) return false;
      if (condition(status)) break;
      if (After({}) >= deadline) return false;
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  }
  return true;
} catch (const std::runtime_error&) {
  return false;
}

bool AwaitReplicas(Store& store, const LiveConfig& config, std::span<const ClusterNode> replicas,
                   std::chrono::milliseconds patience) {
  store.log().Sync();
  const Journal& journal = store.journal();
  const uint64_t end = journal.end();
  return AwaitNodes(config, replicas, 0, patience, [&](const NodeStatus& replica) {
    return replica.offset >= end && journal.history().Extends(replica.era, replica.offset, journal.end());
  });
}

std::vector<ClusterNode> ReplicasInSync(const Shard& shard) {
  std::vector<ClusterNode> replicas = shard.nodes;
  std::erase_if(replicas, [](const ClusterNode& node) { return !node.in_sync; });
  return replicas;
}

}  // namespace scoria
