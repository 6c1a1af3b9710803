// The value of a key's row in the `metadata` family.
//
//   metadata := version:u8 kind:u8 present:u8 field:varint* payload
//   kind     := type << 4 | backing
//
// Bits 0 to 5 of `present` say which of deadline, member deadline, filing time, object, size and removals follow, in
// that order. A field that is left out is zero.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "encoding/row_key.h"

namespace scoria {

// Each has a row in storage/values/type_table.cc.
enum class ValueType : uint8_t { kString, kList, kSet, kSortedSet, kHash, kStream, kBloomFilter, kCuckooFilter, kJson };
inline constexpr size_t kValueTypes = static_cast<size_t>(ValueType::kJson) + 1;

// Where the value is kept. The row records it, so that a changed threshold harms no old row.
enum class Backing : uint8_t {
  kInline,          // In the payload.
  kRows,            // In the rows of an object.
  kInlineEdited,    // As kInline: a string that was changed in place, which Redis reports as "raw".
  kInlineIntegers,  // As kInline: a set of integers in numeric order, which Redis reports as "intset".
  kInlineExpiring,  // As kInline: a hash that has had a field deadline, which Redis reports as "listpackex".
  kRegisterRows,    // As kRows: a string that was a dense HyperLogLog when it was stored.
  kWideRows,        // As kRows: a string that was stored whole, in larger chunks.
  kInlineTable,     // As kInline: a hash that has had a long field or value, which Redis reports as "hashtable".
};

inline constexpr int64_t kNoDeadline = 0;

struct Metadata {
  ValueType type = ValueType::kString;
  Backing backing = Backing::kInline;
  int64_t deadline_ms = kNoDeadline;         // The key is gone once the clock has passed this.
  int64_t member_deadline_ms = kNoDeadline;  // No member of the value is due before this.
  int64_t filed_ms = kNoDeadline;            // The time of the key's entry in `expiry`: no later than either deadline.
  ObjectId object = 0;                       // Owns the rest of the value's rows, if it has any.
  uint64_t size = 0;                         // Bytes of a string or of JSON, elements of anything else.
  uint64_t removals = 0;                     // Of members from the object, each of which has left a tombstone.
  std::string_view payload;                  // Belongs to the type: a small value, or the root of a large one.
};

// All of the row's value that precedes the payload.
std::string EncodeMetadataHeader(const Metadata& metadata);

// The payload of the result is a view into `value`.
Metadata DecodeMetadata(std::string_view value);

}  // namespace scoria
