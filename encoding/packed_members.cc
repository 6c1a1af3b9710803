#include "encoding/packed_members.h"

namespace scoria {

std::optional<PackedSlot> FindPackedMember(std::string_view payload, std::string_view member) {
  for (ByteReader reader(payload); !reader.empty();) {
    const size_t before = reader.rest().size();
    const MemberEntry entry = ReadPackedMember(reader);
    if (entry.member == member) return PackedSlot{payload.size() - before, before - reader.rest().size(), entry.value};
  }
  return std::nullopt;
}

PackedSlot PlaceInOrder(std::string_view payload, const MemberEntry& entry, MemberOrder order) {
  size_t offset = 0;
  for (ByteReader reader(payload); !reader.empty() && order(ReadPackedMember(reader), entry);) {
    offset = payload.size() - reader.rest().size();
  }
  return {.offset = offset};
}

std::string SplicePackedMember(std::string_view payload, const PackedSlot& slot, std::optional<MemberEntry> entry) {
  std::string spliced(payload.substr(0, slot.offset));
  if (entry) {
    AppendSized(spliced, entry->member);
    AppendSized(spliced, entry->value);
  }
  spliced.append(payload.substr(slot.offset + slot.length));
  return spliced;
}

}  // namespace scoria
