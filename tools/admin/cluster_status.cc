#include <fmt/core.h>

#include "tools/admin/cluster_site.h"
#include "tools/admin/commands.h"
#include "tools/admin/terminal.h"

namespace scoria {
namespace {

std::string DescribeNode(const Shard& shard, const ClusterNode& node, const std::optional<NodeStatus>& status) {
  const bool is_primary = &node == &shard.primary();
  std::string state = node.in_sync ? "in sync" : "OUT OF SYNC";
  if (is_primary) state = status && status->is_serving ? "serving" : "NOT SERVING";
  if (!status) return fmt::format("  {} {} {} UNREACHABLE", is_primary ? "primary" : "replica", node.Name(), node.id);
  if (is_primary && !shard.source.host.empty()) {
    state = fmt::format("following {}:{}, link {}", shard.source.host, shard.source.port,
                        status->link_is_up ? "up" : "DOWN");
  }
  return fmt::format("  {} {} {} {}, {} keys{}{}", is_primary ? "primary" : "replica", node.Name(), node.id, state,
                     status->keys, status->problem.empty() ? "" : ": ", status->problem);
}

}  // namespace

ExitCode ReportOnCluster(const AdminOptions& options, bool needs_links) {
  ClusterSite site(options);
  const ClusterMap map = site.Read();
  const Deadline patient_until = After(std::chrono::seconds(3));
  bool is_well = true;
  bool is_linked = true;
  for (const Shard& shard : map.shards) {
    PrintLine(fmt::format("Shard {}, epoch {}: {} slots {}", shard.id.substr(0, 8), shard.epoch, shard.slots.count(),
                          FormatSlots(shard.slots)));
    for (const ClusterNode& node : shard.nodes) {
      std::optional<NodeStatus> status;
      // A node goes on reporting a problem that has just been mended until it next tries.
      ClusterSite::Await("", std::chrono::milliseconds::max(), [&] {
        status = site.StatusOf(node, map.version);
        return !status || status->problem.empty() || After({}) >= patient_until;
      });
      PrintLine(DescribeNode(shard, node, status));
      is_well &= status && status->problem.empty() && (status->is_serving || node.in_sync);
      if (status && &node == &shard.primary() && !shard.source.host.empty()) is_linked &= status->link_is_up;
    }
  }
  for (const SlotMove& move : map.moves) {
    PrintLine(fmt::format("Moving {} slots from shard {} to {}.", move.slots.count(), move.from.substr(0, 8),
                          move.to.substr(0, 8)));
  }
  if (!is_well) PrintLine("The cluster needs attention.");
  else if (!is_linked) PrintLine("Not every shard is following its Redis.");
  else PrintLine("Every shard is served, and every replica is in sync.");
  return is_well && (is_linked || !needs_links) ? ExitCode::kDone : ExitCode::kFoundDamage;
}

ExitCode ShowCluster(const AdminOptions& options) { return ReportOnCluster(options, /*needs_links=*/true); }

}  // namespace scoria
