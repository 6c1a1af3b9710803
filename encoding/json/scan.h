// Finds the brackets and commas of canonical JSON, in text that may be cut anywhere.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace scoria::json {

// What a reader must know to start at some byte.
struct ScanState {
  enum class Quoting : uint8_t { kOutside, kInString, kAfterBackslash };

  int depth = 0;  // How many arrays and objects are open.
  Quoting quoting = Quoting::kOutside;

  bool operator==(const ScanState&) const = default;
};

// The first quote or backslash from `at` on, or the size. It tests eight bytes at a time.
inline size_t FindQuoteOrBackslash(std::string_view bytes, size_t at) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  const auto zero_bytes = [](uint64_t word) { return (word - kOnes) & ~word & kOnes << 7; };  // The lowest is exact.
  for (; std::endian::native == std::endian::little && at + 8 <= bytes.size(); at += 8) {
    uint64_t word = 0;
    std::memcpy(&word, bytes.data() + at, 8);
    const uint64_t found = zero_bytes(word ^ kOnes * '"') | zero_bytes(word ^ kOnes * '\\');
    if (found != 0) return at + std::countr_zero(found) / 8;
  }
  while (at < bytes.size() && bytes[at] != '"' && bytes[at] != '\\') ++at;
  return at;
}

// Passes the rest of the string that `at` is in, if any. Returns where that ends, or else the size.
inline size_t ScanString(std::string_view bytes, size_t at, ScanState::Quoting& quoting) {
  using enum ScanState::Quoting;
  while (quoting != kOutside && at < bytes.size()) {
    if (quoting == kAfterBackslash) ++at, quoting = kInString;
    at = FindQuoteOrBackslash(bytes, at);
    if (at < bytes.size()) quoting = bytes[at++] == '"' ? kOutside : kAfterBackslash;
  }
  return at;
}

// Calls `stops(is_comma, depth)` after each comma and each closing bracket. Returns the offset of the first for which
// that is true, or else the size.
template <typename Stops>
size_t Scan(std::string_view bytes, ScanState& state, Stops stops) {
  auto [depth, quoting] = state;  // In registers.
  size_t at = ScanString(bytes, 0, quoting);
  while (at < bytes.size()) {
    const char c = bytes[at];
    if (c == '"') {
      quoting = ScanState::Quoting::kInString;
      at = ScanString(bytes, at + 1, quoting);
      continue;
    }
    if (c == '[' || c == '{') ++depth;
    else if (c == ',' ? stops(true, depth) : (c == ']' || c == '}') && stops(false, --depth)) break;
    ++at;
  }
  state = {depth, quoting};
  return at;
}

}  // namespace scoria::json
