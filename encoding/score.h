// A sorted set's scores, as bytes whose order is that of the numbers.
//
//   score     := u64                  the double's bits with the sign flipped, or all flipped if it is negative
//   order_key := score member         with -0 as 0, since the two are equal
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>

#include "encoding/bytes.h"

namespace scoria {

inline constexpr size_t kScoreBytes = 8;
inline constexpr uint64_t kSignBit = uint64_t{1} << 63;

inline std::string EncodeScore(double score) {
  const auto bits = std::bit_cast<uint64_t>(score);
  std::string bytes;
  AppendU64(bytes, bits & kSignBit ? ~bits : bits | kSignBit);
  return bytes;
}

// Reads the score that `bytes` start with.
inline double DecodeScore(std::string_view bytes) {
  const uint64_t ordered = ByteReader(bytes).U64();
  return std::bit_cast<double>(ordered & kSignBit ? ordered ^ kSignBit : ~ordered);
}

inline bool IsNegativeZero(double score) { return score == 0 && std::signbit(score); }
inline double WithoutNegativeZero(double score) { return score == 0 ? 0 : score; }

inline std::string OrderKey(double score, std::string_view member = {}) {
  return EncodeScore(WithoutNegativeZero(score)).append(member);
}

// What goes with an order key: nothing, unless it has to restore the sign that the key dropped.
inline constexpr std::string_view kNegativeZero = "-";
inline std::string_view OrderValue(double score) { return IsNegativeZero(score) ? kNegativeZero : ""; }

}  // namespace scoria
