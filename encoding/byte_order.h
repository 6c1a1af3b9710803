// Integers of up to eight bytes, in either order.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace scoria {

// Of more than eight bytes, this keeps the last.
inline uint64_t BigEndian(std::string_view bytes) {
  uint64_t number = 0;
  for (const char byte : bytes) number = number << 8 | static_cast<uint8_t>(byte);
  return number;
}

inline uint64_t LittleEndian(std::string_view bytes) {
  uint64_t number = 0;
  for (size_t i = 0; i < bytes.size(); ++i) number |= uint64_t{static_cast<uint8_t>(bytes[i])} << 8 * i;
  return number;
}

// Reads the low `bytes` of a number, from 1 to 8, as two's complement.
inline int64_t SignExtended(uint64_t number, size_t bytes) {
  const size_t unused_bits = 64 - 8 * bytes;
  return static_cast<int64_t>(number << unused_bits) >> unused_bits;
}

inline int64_t SignedLittleEndian(std::string_view bytes) { return SignExtended(LittleEndian(bytes), bytes.size()); }

// Each appends the low `bytes` of a number.
inline void AppendBigEndian(std::string& out, uint64_t number, size_t bytes) {
  while (bytes-- > 0) out += static_cast<char>(number >> 8 * bytes);
}
inline void AppendLittleEndian(std::string& out, uint64_t number, size_t bytes) {
  for (; bytes > 0; --bytes, number >>= 8) out += static_cast<char>(number);
}

}  // namespace scoria
