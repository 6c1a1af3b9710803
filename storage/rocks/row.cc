#include "storage/rocks/row.h"

#include <algorithm>
#include <new>

#include "base/hashing.h"

namespace scoria {

HashedKey HashedKey::Of(std::string_view row_key) { return {HashForTable(row_key), row_key}; }

Row::Row(std::string_view key, std::string_view value, std::string_view more)
    : block_(new (operator new(sizeof(Block) + key.size() + value.size() + more.size()))
                 Block{.references = 1,
                       .key_size = static_cast<uint32_t>(key.size()),
                       .value_size = static_cast<uint32_t>(value.size() + more.size()),
                       .kind = Kind::kValue,
                       .splice_cost = 0,
                       .hash = HashForTable(key),
                       .group = 0}) {
  char* out = bytes();
  for (const std::string_view part : {key, value, more}) out = std::copy(part.begin(), part.end(), out);
}

Row Row::Absent(std::string_view key) {
  Row row(key, {});
  row.block_->kind = Kind::kAbsent;
  return row;
}

Row Row::Splice(std::string_view key, std::string_view splice) {
  Row row(key, splice);
  row.block_->kind = Kind::kSplice;
  return row;
}

}  // namespace scoria
