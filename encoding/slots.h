// Redis Cluster's hash slots. A slot is a function of the key, and appears in no row.
#pragma once

#include <bitset>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace scoria {

using Slot = uint16_t;
inline constexpr size_t kSlots = 16384;
using SlotSet = std::bitset<kSlots>;

// The part of a key that decides its slot: what is within the first braces, if they hold anything.
std::string_view HashTagOf(std::string_view key);
Slot SlotOf(std::string_view key);

inline SlotSet AllSlots() { return SlotSet().set(); }

struct SlotRange {
  Slot first;
  Slot last;
};
std::vector<SlotRange> RangesOf(const SlotSet& slots);

// As CLUSTER NODES has them: "0-99 200". Parsing throws CorruptData.
std::string FormatSlots(const SlotSet& slots);
SlotSet ParseSlots(std::string_view text);

}  // namespace scoria
