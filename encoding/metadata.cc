#include "encoding/metadata.h"

#include "encoding/bytes.h"

namespace scoria {
namespace {

constexpr uint8_t kVersion = 1;

// Visits the optional fields in their stored order, each with its bit in `present`.
template <typename AnyMetadata, typename Visitor>
void ForEachField(AnyMetadata& metadata, Visitor visit) {
  visit(0x01, metadata.deadline_ms);
  visit(0x02, metadata.member_deadline_ms);
  visit(0x04, metadata.filed_ms);
  visit(0x08, metadata.object);
  visit(0x10, metadata.size);
  visit(0x20, metadata.removals);
}

}  // namespace

std::string EncodeMetadataHeader(const Metadata& metadata) {
  uint8_t present = 0;
  ForEachField(metadata, [&](uint8_t bit, auto field) { present |= field != 0 ? bit : 0; });
  std::string header;
  AppendU8(header, kVersion);
  AppendU8(header, static_cast<uint8_t>(metadata.type) << 4 | static_cast<uint8_t>(metadata.backing));
  AppendU8(header, present);
  ForEachField(metadata, [&](uint8_t bit, auto field) {
    if (present & bit) AppendVarint(header, field);
  });
  return header;
}

Metadata DecodeMetadata(std::string_view value) {
  ByteReader reader(value);
  if (reader.U8() != kVersion) throw CorruptData("a key's row has an unknown version");
  const uint8_t kind = reader.U8();
  if (size_t{kind} >> 4 >= kValueTypes) throw CorruptData("a key's row has an unknown type");
  Metadata metadata{.type = static_cast<ValueType>(kind >> 4), .backing = static_cast<Backing>(kind & 0x0f)};
  const uint8_t present = reader.U8();
  ForEachField(metadata, [&](uint8_t bit, auto& field) {
    if (present & bit) field = reader.Varint();
  });
  metadata.payload = reader.rest();
  return metadata;
}

}  // namespace scoria
