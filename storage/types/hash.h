#pragma once

#include <optional>
#include <string_view>

#include "storage/types/member_map.h"

namespace scoria {

// A member map whose values are:
//
//   field_value := deadline_ms:varint bytes
class Hash {
 public:
  using Visitor = MemberMap::Visitor;

  // Throws WrongType. A missing key is an empty hash.
  explicit Hash(Key key) : fields_(std::move(key), ValueType::kHash, Family::kHashFields) {}

  Key& key() { return fields_.key(); }
  uint64_t size() const { return fields_.size(); }

  std::optional<RowSlice> Get(std::string_view field) const;
  // Returns true if the field is new.
  bool Set(std::string_view field, std::string_view value);
  bool Erase(std::string_view field) { return fields_.Erase(field); }

  // As MemberMap's.
  void ForEach(Visitor visit) const;
  uint64_t Scan(uint64_t cursor, uint64_t count, Visitor visit) const;
  void SampleWithRepeats(uint64_t count, Visitor visit) const;
  void SampleDistinct(uint64_t count, Visitor visit) const;

 private:
  MemberMap fields_;
};

}  // namespace scoria
