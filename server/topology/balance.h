// Which slots should move, so that every shard holds about as many bytes.
#pragma once

#include <span>
#include <string_view>

#include "server/topology/cluster_map.h"

namespace scoria {

// The moves have no ids yet. If `leaving` names a shard, they only empty that one. Otherwise there are none if every
// shard is within a fiftieth of its share, or if no slot is small enough to help.
std::vector<SlotMove> PlanMoves(const ClusterMap& map, std::span<const uint64_t> bytes_by_slot,
                                std::string_view leaving = {});

}  // namespace scoria
