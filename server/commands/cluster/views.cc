// A replica that is out of sync is shown as failed, so that clients do not read from it.
#include "server/clients/client.h"
#include "server/commands/cluster/handlers.h"
#include "server/commands/subsystems.h"
#include "server/replication/replication.h"
#include "server/topology/routes.h"

namespace scoria {
namespace {

// The map, with this node in it even if it has joined none.
class View {
 public:
  explicit View(const Call& call)
      : call_(call), map_(call.runtime.routes.map()), by_tls_(CameByTls(call.client.peer.local_address, call.config)) {
    const Routes& routes = call.runtime.routes;
    if (map_->ShardOfNode(routes.node_id()) != nullptr) return;
    ClusterNode node = AnnouncedNode(routes.node_id(), call.config);
    if (node.host.empty() && !call.client.peer.is_unix) node.host = HostOf(call.client.peer.local_address);
    const Shard alone{.id = node.id, .slots = routes.leads() ? AllSlots() : SlotSet(), .epoch = 0, .nodes = {node}};
    map_ = std::make_shared<ClusterMap>(ClusterMap{.shards = {alone}});
  }

  const ClusterMap& map() const { return *map_; }
  const Shard& own() const { return *map_->ShardOfNode(call_.runtime.routes.node_id()); }
  bool is_me(const ClusterNode& node) const { return node.id == call_.runtime.routes.node_id(); }
  int64_t PortOf(const ClusterNode& node) const { return node.AddressFor(by_tls_).port; }

  // There is no bus, so its port is the clients'.
  std::string LineOf(const Shard& shard, const ClusterNode& node) const {
    const bool is_primary = &node == &shard.primary();
    const bool is_well = is_primary || node.in_sync || is_me(node);
    return fmt::format("{} {}:{}@{}{}{} {}{}{} {} 0 0 {} {}{}{}", node.id, node.host, PortOf(node), PortOf(node),
                       node.hostname.empty() ? "" : ",", node.hostname, is_me(node) ? "myself," : "",
                       is_primary ? "master" : "slave", is_well ? "" : ",fail", is_primary ? "-" : shard.primary().id,
                       shard.epoch, is_well ? "connected" : "disconnected", is_primary && shard.slots.any() ? " " : "",
                       is_primary ? FormatSlots(shard.slots) : "");
  }

 private:
  const Call& call_;
  std::shared_ptr<const ClusterMap> map_;
  const bool by_tls_;
};

void ReplyWithEndpoint(const Call& call, const View& view, const ClusterNode& node) {
  using enum ClusterConfig::Endpoint;
  const ClusterConfig::Endpoint form = call.config.cluster.endpoint;
  Reply& reply = call.reply;
  reply.Array(4);
  form == kUnknown ? reply.Null() : reply.Bulk(EndpointOf(node, call.config));
  reply.Integer(view.PortOf(node));
  reply.Bulk(node.id);
  const bool adds_hostname = form != kHostname && !node.hostname.empty();
  reply.Map(size_t{form != kIp} + adds_hostname);
  if (form != kIp) reply.Field("ip", node.host);
  if (adds_hostname) reply.Field("hostname", node.hostname);
}

// A node knows only its own offset.
void DescribeNode(const Call& call, const View& view, const ClusterNode& node, bool is_primary) {
  Reply& reply = call.reply;
  reply.Map(6 + size_t{node.port != 0} + (node.tls_port != 0) + !node.hostname.empty());
  reply.Field("id", node.id);
  if (node.port != 0) reply.Field("port", node.port);
  if (node.tls_port != 0) reply.Field("tls-port", node.tls_port);
  reply.Field("ip", node.host);
  reply.Field("endpoint", EndpointOf(node, call.config));
  if (!node.hostname.empty()) reply.Field("hostname", node.hostname);
  reply.Field("role", is_primary ? "master" : "replica");
  reply.Field("replication-offset", view.is_me(node) ? call.subsystems().replication.position().offset : 0);
  reply.Field("health", is_primary || node.in_sync ? "online" : "fail");
}

}  // namespace

void ClusterInfo(Call& call) {
  const View view(call);
  size_t slots = 0;
  size_t nodes = 0;
  size_t serving_shards = 0;
  uint64_t epoch = 0;
  for (const Shard& shard : view.map().shards) {
    slots += shard.slots.count();
    nodes += shard.nodes.size();
    serving_shards += shard.slots.any();
    epoch = std::max(epoch, shard.epoch);
  }
  const Routes& routes = call.runtime.routes;
  const bool is_down = view.is_me(view.own().primary()) && !(routes.leads() && routes.MayAcknowledge());
  const size_t failed = is_down ? view.own().slots.count() : 0;
  call.reply.Verbatim(
      fmt::format("cluster_state:{}\r\ncluster_slots_assigned:{}\r\ncluster_slots_ok:{}\r\ncluster_slots_pfail:0\r\n"
                  "cluster_slots_fail:{}\r\ncluster_known_nodes:{}\r\ncluster_size:{}\r\ncluster_current_epoch:{}\r\n"
                  "cluster_my_epoch:{}\r\ncluster_stats_messages_sent:0\r\ncluster_stats_messages_received:0\r\n"
                  "cluster_slot_migration_active_tasks:{}\r\n",
                  slots - failed == kSlots ? "ok" : "fail", slots, slots - failed, failed, nodes, serving_shards, epoch,
                  view.own().epoch, int{view.map().MoveOf(view.own().id) != nullptr}));
}

void ClusterNodes(Call& call) {
  const View view(call);
  std::string text;
  for (const Shard& shard : view.map().shards) {
    call.txn.Charge(kSlots / 1024);
    for (const ClusterNode& node : shard.nodes) text += view.LineOf(shard, node) + '\n';
  }
  call.reply.Verbatim(text);
}

void ClusterReplicas(Call& call) {
  const View view(call);
  const std::string_view id = call.args.Next();
  const Shard* const shard = view.map().ShardOfNode(id);
  if (shard == nullptr) throw Error("Unknown node {}", Excerpt(id));
  if (shard->primary().id != id) throw Error("The specified node is not a master");
  call.reply.Array(shard->nodes.size() - 1);
  for (const ClusterNode& node : std::span(shard->nodes).subspan(1)) call.reply.Bulk(view.LineOf(*shard, node));
}

void ClusterShards(Call& call) {
  const View view(call);
  call.reply.Array(view.map().shards.size());
  for (const Shard& shard : view.map().shards) {
    call.txn.Charge(kSlots / 1024);
    const std::vector<SlotRange> ranges = RangesOf(shard.slots);
    call.reply.Map(2);
    call.reply.Bulk("slots");
    call.reply.Array(2 * ranges.size());
    for (const auto [first, last] : ranges) call.reply.Integer(first), call.reply.Integer(last);
    call.reply.Bulk("nodes");
    call.reply.Array(shard.nodes.size());
    for (const ClusterNode& node : shard.nodes) DescribeNode(call, view, node, &node == &shard.primary());
  }
}

void ClusterSlots(Call& call) {
  const View view(call);
  std::vector<std::pair<SlotRange, const Shard*>> ranges;
  for (const Shard& shard : view.map().shards) {
    call.txn.Charge(kSlots / 1024);
    for (const SlotRange range : RangesOf(shard.slots)) ranges.emplace_back(range, &shard);
  }
  std::ranges::sort(ranges, {}, [](const auto& entry) { return entry.first.first; });
  call.reply.Array(ranges.size());
  for (const auto& [range, shard] : ranges) {
    call.reply.Array(3 + std::ranges::count_if(shard->nodes, &ClusterNode::in_sync));
    call.reply.Integer(range.first);
    call.reply.Integer(range.last);
    for (const ClusterNode& node : shard->nodes) {
      if (&node == &shard->primary() || node.in_sync) ReplyWithEndpoint(call, view, node);
    }
  }
}

void ClusterMyShardId(Call& call) { call.reply.Bulk(View(call).own().id); }

}  // namespace scoria
