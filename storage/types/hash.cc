#include "storage/types/hash.h"

#include <algorithm>

namespace scoria {
namespace {

std::string_view BytesOf(std::string_view field_value) {
  ByteReader reader(field_value);
  reader.Varint();
  return reader.rest();
}

auto Decoding(Hash::Visitor visit) {
  return [visit](const MemberEntry& entry) { visit({entry.member, BytesOf(entry.value)}); };
}

}  // namespace

std::optional<RowSlice> Hash::Get(std::string_view field) const {
  std::optional<RowSlice> found = fields_.Find(field);
  if (found) found->bytes = BytesOf(found->bytes);
  return found;
}

bool Hash::Set(std::string_view field, std::string_view value) {
  std::string field_value;
  AppendVarint(field_value, kNoDeadline);
  field_value.append(value);
  const InlineLimits& limits = key().txn().limits().hash;
  return fields_.Put({field, field_value}, [&](uint64_t size) {
    return limits.Allow(size, std::max(field.size(), value.size())) ? Backing::kInline : Backing::kRows;
  });
}

void Hash::ForEach(Visitor visit) const { fields_.ForEach(Decoding(visit)); }

uint64_t Hash::Scan(uint64_t cursor, uint64_t count, Visitor visit) const {
  return fields_.Scan(cursor, count, Decoding(visit));
}

void Hash::SampleWithRepeats(uint64_t count, Visitor visit) const { fields_.SampleWithRepeats(count, Decoding(visit)); }
void Hash::SampleDistinct(uint64_t count, Visitor visit) const { fields_.SampleDistinct(count, Decoding(visit)); }

}  // namespace scoria
