// A string as a row of bits. Bit 0 is the most significant of the first byte, and bits past the end are clear.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "storage/types/string.h"

namespace scoria {

// The bits from `begin` up to, but not including, `end`.
struct BitRange {
  uint64_t begin = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - begin; }
};

// A field of 1 to 64 bits, as a number whose most significant bit comes first. Writing grows the string to hold it.
uint64_t ReadBits(const String& string, BitRange field);
void WriteBits(String& string, BitRange field, uint64_t bits);

// These take time in proportion to the chunks that are stored, however long the string is.
uint64_t CountSetBits(const String& string, BitRange range);
std::optional<uint64_t> FindBit(const String& string, BitRange range, bool set);

enum class BitOperator {
  kAnd,
  kOr,
  kXor,
  kNot,
  kOnlyFirst,      // In the first source and in no other.
  kOnlyOthers,     // In another, but not in the first.
  kFirstAndOther,  // In the first and in another.
  kExactlyOne,
};

// Writes into an empty `result`, a chunk at a time, until it is as long as the longest source.
void CombineBits(BitOperator op, std::span<const String> sources, String& result);

}  // namespace scoria
