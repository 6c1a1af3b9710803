// The payload of a small hash, set or sorted set.
//
//   members := (member:sized value:sized)*
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "encoding/bytes.h"

namespace scoria {

struct MemberEntry {
  std::string_view member;
  std::string_view value;
};

inline MemberEntry ReadPackedMember(ByteReader& reader) { return {.member = reader.Sized(), .value = reader.Sized()}; }

// An entry, and the bytes that it takes up in a payload.
struct PackedSlot {
  size_t offset = 0;
  size_t length = 0;
  std::string_view value;
};

std::optional<PackedSlot> FindPackedMember(std::string_view payload, std::string_view member);

// Whether `a` comes before `b`.
using MemberOrder = bool (*)(const MemberEntry& a, const MemberEntry& b);
// The empty slot at which `entry` belongs in a sorted payload.
PackedSlot PlaceInOrder(std::string_view payload, const MemberEntry& entry, MemberOrder order);

// Returns `payload` with `entry`, or with nothing, in the place of `slot`.
std::string SplicePackedMember(std::string_view payload, const PackedSlot& slot, std::optional<MemberEntry> entry);

}  // namespace scoria
