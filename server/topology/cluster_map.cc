#include "server/topology/cluster_map.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "server/topology/json.h"

namespace scoria {
namespace {

template <typename Items, typename Matches>
auto* FindIf(Items& items, Matches matches) {
  const auto found = std::ranges::find_if(items, matches);
  return found == items.end() ? nullptr : &*found;
}

auto HasId(std::string_view id) {
  return [id](const auto& item) { return item.id == id; };
}

auto HasNode(std::string_view id) {
  return [id](const Shard& shard) { return shard.Find(id) != nullptr; };
}

}  // namespace

std::string ClusterNode::Name() const { return fmt::format("{}:{}", host, AddressFor(/*tls=*/false).port); }

const ClusterNode* Shard::Find(std::string_view node_id) const { return FindIf(nodes, HasId(node_id)); }
ClusterNode* Shard::Find(std::string_view node_id) { return FindIf(nodes, HasId(node_id)); }

const Shard* ClusterMap::FindShard(std::string_view shard_id) const { return FindIf(shards, HasId(shard_id)); }
Shard* ClusterMap::FindShard(std::string_view shard_id) { return FindIf(shards, HasId(shard_id)); }
const Shard* ClusterMap::ShardOfNode(std::string_view node_id) const { return FindIf(shards, HasNode(node_id)); }
Shard* ClusterMap::ShardOfNode(std::string_view node_id) { return FindIf(shards, HasNode(node_id)); }
const SlotMove* ClusterMap::FindMove(std::string_view move_id) const { return FindIf(moves, HasId(move_id)); }

const Shard* ClusterMap::OwnerOf(Slot slot) const {
  return FindIf(shards, [slot](const Shard& shard) { return shard.slots[slot]; });
}

const SlotMove* ClusterMap::MoveOf(std::string_view shard_id) const {
  return FindIf(moves, [shard_id](const SlotMove& move) { return move.from == shard_id || move.to == shard_id; });
}

void ClusterMap::Promote(std::string_view node_id) {
  Shard& shard = *ShardOfNode(node_id);
  std::swap(shard.nodes.front(), *shard.Find(node_id));
  ++shard.epoch;
  for (ClusterNode& node : shard.nodes) node.in_sync = false;
  if (const SlotMove* const move = MoveOf(shard.id)) DropMove(std::string(move->id));
}

bool ClusterMap::DropMove(std::string_view move_id) { return std::erase_if(moves, HasId(move_id)) > 0; }

std::string ClusterMap::Encode() const { return ToJson(*this); }

ClusterMap ClusterMap::Decode(std::string_view text) {
  ClusterMap map = FromJson<ClusterMap>(text, "the map of the cluster");
  SlotSet owned;
  for (const Shard& shard : map.shards) {
    const bool has_hosts =
        std::ranges::all_of(shard.nodes, [](const ClusterNode& node) { return IsHostName(node.host); });
    if (shard.nodes.empty() || !has_hosts || (owned & shard.slots).any()) {
      throw CorruptData("the map of the cluster has a shard with no node, a bad host, or another's slot");
    }
    owned |= shard.slots;
  }
  return map;
}

}  // namespace scoria
