#include "encoding/slots.h"

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <boost/crc.hpp>

#include "base/numbers.h"
#include "encoding/bytes.h"

namespace scoria {

std::string_view HashTagOf(std::string_view key) {
  const size_t open = key.find('{');
  const size_t close = key.find('}', open);
  return close == std::string_view::npos || close == open + 1 ? key : key.substr(open + 1, close - open - 1);
}

Slot SlotOf(std::string_view key) {
  const std::string_view tag = HashTagOf(key);
  return boost::crc<16, 0x1021, 0, 0, false, false>(tag.data(), tag.size()) % kSlots;
}

std::vector<SlotRange> RangesOf(const SlotSet& slots) {
  std::vector<SlotRange> ranges;
  for (Slot slot = 0; slot < kSlots; ++slot) {
    if (!slots[slot]) continue;
    if (slot > 0 && slots[slot - 1]) ranges.back().last = slot;
    else ranges.push_back({slot, slot});
  }
  return ranges;
}

std::string FormatSlots(const SlotSet& slots) {
  std::string text;
  for (const auto [first, last] : RangesOf(slots)) {
    text += fmt::format("{}{}", text.empty() ? "" : " ", first);
    if (last != first) text += fmt::format("-{}", last);
  }
  return text;
}

SlotSet ParseSlots(std::string_view text) {
  SlotSet slots;
  const std::vector<std::string> ranges = absl::StrSplit(std::string(text), ' ', absl::SkipEmpty());
  for (const std::string_view range : ranges) {
    const size_t dash = range.find('-');
    const uint64_t first = ParseUint64(range.substr(0, dash)).value_or(kSlots);
    const uint64_t last = ParseUint64(range.substr(dash + 1)).value_or(kSlots);  // Without a dash, the same again.
    if (first > last || last >= kSlots) throw CorruptData("a range of slots is not valid");
    for (uint64_t slot = first; slot <= last; ++slot) slots.set(slot);
  }
  return slots;
}

}  // namespace scoria
