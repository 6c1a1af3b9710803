#include "encoding/slots.h"

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <array>

#include "base/numbers.h"
#include "encoding/bytes.h"

namespace scoria {
namespace {

// The checksum is CRC-16/XMODEM. Every command of a cluster pays for it, so it takes four bytes at a time, where a
// library's takes one. Table `n` is for a byte that has `n` more after it.
constexpr auto kCrcTables = [] {
  std::array<std::array<uint16_t, 256>, 4> tables{};
  for (size_t byte = 0; byte < 256; ++byte) {
    auto crc = static_cast<uint16_t>(byte << 8);
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = crc << 1 ^ (crc >> 15) * 0x1021;
      table[byte] = crc;
    }
  }
  return tables;
}();

uint16_t Crc16(std::string_view bytes) {
  uint16_t crc = 0;
  const auto part = [&](size_t after, int byte) { return kCrcTables[after][static_cast<uint8_t>(byte)]; };
  for (; bytes.size() >= 4; bytes.remove_prefix(4)) {
    crc = part(3, bytes[0] ^ crc >> 8) ^ part(2, bytes[1] ^ crc) ^ part(1, bytes[2]) ^ part(0, bytes[3]);
  }
  for (const char byte : bytes) crc = crc << 8 ^ part(0, byte ^ crc >> 8);
  return crc;
}

}  // namespace

std::string_view HashTagOf(std::string_view key) {
  const size_t open = key.find('{');
  const size_t close = key.find('}', open);
  return close == std::string_view::npos || close == open + 1 ? key : key.substr(open + 1, close - open - 1);
}

Slot SlotOf(std::string_view key) { return Crc16(HashTagOf(key)) % kSlots; }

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
