// The commands of scoria-admin that move slots. They only put each move on the map, and watch: the servers carry it
// out, and finish it even if this program is killed.
#include <fmt/core.h>

#include <algorithm>

#include "base/random.h"
#include "server/topology/balance.h"
#include "tools/admin/cluster_site.h"
#include "tools/admin/terminal.h"

namespace scoria {
namespace {

constexpr auto kForever = std::chrono::milliseconds::max();

std::vector<uint64_t> WeighCluster(const ClusterSite& site, const ClusterMap& map) {
  std::vector<uint64_t> bytes(kSlots);
  for (size_t done = 0; const Shard& shard : map.shards) {
    Remote primary = site.Connect(site.AddressOf(shard.primary()));
    for (Value from{.kind = Value::Kind::kBulk}; from.kind == Value::Kind::kBulk;) {
      ShowProgress("weighing slots", done, map.shards.size());
      const Value page = primary.Call({"CLUSTER", "SYNCSLOTS", "WEIGH", from.text});
      from = ElementOf(page, 0);
      for (size_t i = 1; i < page.elements.size(); i += 2)
        bytes.at(page.elements[i].integer) += ElementOf(page, i + 1).integer;
    }
    ++done;
  }
  return bytes;
}

// Waits until no move is on the map, and returns that. `bytes` is about what they have to send.
ClusterMap AwaitMoves(ClusterSite& site, uint64_t bytes) {
  ClusterMap map;
  ClusterSite::Await({}, kForever, [&] {
    map = site.Read();
    if (map.moves.empty()) return true;
    const Shard& from = *map.FindShard(map.moves.front().from);
    const std::optional<NodeStatus> source = site.StatusOf(from.primary(), map.version);
    if (!source && std::ranges::none_of(from.nodes, &ClusterNode::in_sync)) {
      throw std::runtime_error(
          fmt::format("{} cannot be reached. Start it, and run this again", from.primary().Name()));
    }
    ShowProgress("moving slots", source ? source->moved_bytes : 0, bytes);
    return false;
  });
  return map;
}

void CarryOut(ClusterSite& site, const SlotMove& move, std::span<const uint64_t> bytes_by_slot) {
  uint64_t bytes = 0;
  for (Slot slot = 0; slot < kSlots; ++slot) bytes += move.slots[slot] ? bytes_by_slot[slot] : 0;
  const ClusterMap before = site.Edit([&](ClusterMap& map) {
    const Shard* const from = map.FindShard(move.from);
    const Shard* const to = map.FindShard(move.to);
    if (map.FindMove(move.id) != nullptr) return false;
    if (from == nullptr || to == nullptr || !map.moves.empty() || (move.slots & ~from->slots).any()) {
      throw std::runtime_error("somebody else is changing the cluster");
    }
    if (!from->source.host.empty() || !to->source.host.empty())
      throw std::runtime_error("the cluster is following a Redis. Run `cluster promote` first");
    map.moves.push_back(move);
    return true;
  });
  const ClusterNode& source = before.FindShard(move.from)->primary();
  PrintLine(fmt::format("Moving {} slots, about {} MB, from {} to {}.", move.slots.count(), bytes >> 20, source.Name(),
                        before.FindShard(move.to)->primary().Name()));
  const ClusterMap after = AwaitMoves(site, bytes);
  if (const Shard* const to = after.FindShard(move.to); to != nullptr && (move.slots & ~to->slots).none()) return;
  const std::optional<NodeStatus> status = site.StatusOf(source);
  throw std::runtime_error(
      fmt::format("the move is off, and the slots are where they were: {}. Run this again to go on",
                  status && !status->move_error.empty() ? status->move_error : "a shard has failed over"));
}

// Returns the map once the shards that have given slots have deleted their keys.
ClusterMap MoveSlots(ClusterSite& site, const AdminOptions& options, std::string_view leaving) {
  const ClusterMap before = AwaitMoves(site, 0);
  site.Announce(before);
  const bool is_empty_already = !leaving.empty() && before.FindShard(leaving)->slots.none();
  const std::vector<uint64_t> bytes = is_empty_already ? std::vector<uint64_t>(kSlots) : WeighCluster(site, before);
  for (SlotMove& move : PlanMoves(before, bytes, leaving)) {
    move.id = SecureRandomHex(kClusterIdDigits);
    move.bytes_per_second = options.move_bytes_per_second;
    CarryOut(site, move, bytes);
  }
  ClusterMap after = site.Read();
  site.Announce(after);
  for (const Shard& shard : after.shards) {
    for (const ClusterNode& node : shard.nodes) {
      ClusterSite::Await("deleting what has left", kForever, [&] {
        const std::optional<NodeStatus> status = site.StatusOf(node);
        return !status || !(status->is_serving || status->link_is_up) ||
               (!status->has_strays && status->stored_slots == shard.slots) || site.Read().version != after.version;
      });
    }
  }
  return after;
}

}  // namespace

ExitCode RebalanceCluster(const AdminOptions& options) {
  ClusterSite site(options);
  MoveSlots(site, options, {});
  PrintLine("The shards are balanced.");
  return ExitCode::kDone;
}

ExitCode RemoveNode(const AdminOptions& options) {
  ClusterSite site(options);
  const ClusterMap before = site.Read();
  const std::string id = site.IdAt(before, options.nodes.front());
  const Shard& shard = *before.ShardOfNode(id);
  const bool is_whole_shard = shard.primary().id == id;
  if (is_whole_shard && before.shards.size() == 1) throw std::runtime_error("that is the last shard");
  if (is_whole_shard) MoveSlots(site, options, shard.id);
  const ClusterMap after = site.Edit([&](ClusterMap& map) {
    Shard* const now = is_whole_shard ? map.FindShard(shard.id) : map.ShardOfNode(id);
    if (now == nullptr) return false;
    if (is_whole_shard ? now->slots.any() || map.MoveOf(now->id) != nullptr : now->primary().id == id) {
      throw std::runtime_error("somebody else is changing the cluster");
    }
    if (is_whole_shard) std::erase_if(map.shards, [&](const Shard& other) { return other.id == shard.id; });
    else std::erase_if(now->nodes, [&](const ClusterNode& node) { return node.id == id; });
    return true;
  });
  ClusterMap everybody = before;
  everybody.version = after.version;
  site.Announce(everybody);
  PrintLine(fmt::format("Removed {}{}.", shard.Find(id)->Name(), is_whole_shard ? ", and its shard" : ""));
  return ExitCode::kDone;
}

}  // namespace scoria
