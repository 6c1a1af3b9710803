#include "server/topology/balance.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace scoria {
namespace {

constexpr double kTolerance = 0.02;

struct Load {
  const Shard* shard;
  SlotSet slots;
  double excess = 0;  // Over its share.
};

}  // namespace

std::vector<SlotMove> PlanMoves(const ClusterMap& map, std::span<const uint64_t> bytes_by_slot,
                                std::string_view leaving) {
  // An empty slot will hold something one day, and must weigh enough to be shared out in a cluster that holds little.
  constexpr double kEmptySlotBytes = 64;
  const auto weight = [&](Slot slot) { return kEmptySlotBytes + static_cast<double>(bytes_by_slot[slot]); };
  const double total = std::accumulate(bytes_by_slot.begin(), bytes_by_slot.end(), kEmptySlotBytes * kSlots);
  const double share = total / static_cast<double>(map.shards.size() - !leaving.empty());
  std::vector<Load> givers;
  std::vector<Load> takers;
  bool is_balanced = leaving.empty();
  for (const Shard& shard : map.shards) {
    Load load{&shard, shard.slots, shard.id == leaving ? 0 : -share};
    for (Slot slot = 0; slot < kSlots; ++slot) load.excess += shard.slots[slot] ? weight(slot) : 0;
    is_balanced &= std::abs(load.excess) <= kTolerance * share;
    if (leaving.empty() ? load.excess > 0 : shard.id == leaving) givers.push_back(load);
    else if (load.excess < 0) takers.push_back(load);
  }
  if (is_balanced) return {};

  std::vector<SlotMove> moves;
  for (Load& giver : givers) {
    for (Load& taker : takers) {
      const bool takes_rest = !leaving.empty() && &taker == &takers.back();
      SlotMove move{.from = giver.shard->id, .to = taker.shard->id};
      double moved = 0;
      for (Slot slot = kSlots; slot-- > 0;) {  // From the top, which keeps the ranges few.
        const bool helps = weight(slot) < 2 * std::min(giver.excess, -taker.excess);
        if (!giver.slots[slot] || !(helps || takes_rest)) continue;
        giver.slots.reset(slot);
        move.slots.set(slot);
        giver.excess -= weight(slot);
        taker.excess += weight(slot);
        moved += weight(slot);
      }
      // Each move reads all of the giver's keys twice, which a trifle is not worth.
      if (moved > (leaving.empty() ? kTolerance * share / static_cast<double>(map.shards.size()) : 0))
        moves.push_back(move);
    }
  }
  return moves;
}

}  // namespace scoria
