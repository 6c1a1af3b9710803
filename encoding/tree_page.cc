#include "encoding/tree_page.h"

#include <algorithm>

namespace scoria {
namespace {

// Zigzag: 0, -1, 1, -2 and so on are stored as 0, 1, 2, 3.
uint64_t ToZigzag(int64_t value) { return static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63); }
int64_t FromZigzag(uint64_t value) { return static_cast<int64_t>(value >> 1 ^ -(value & 1)); }

}  // namespace

void AppendTreeHeader(std::string& out, const TreeHeader& header) {
  AppendU8(out, header.height);
  AppendVarint(out, header.size);
  AppendVarint(out, header.last_number);
  AppendVarint(out, ToZigzag(header.front_drift));
  AppendVarint(out, ToZigzag(header.back_drift));
}

TreeHeader ReadTreeHeader(ByteReader& reader) {
  return {.height = reader.U8(),
          .size = reader.Varint(),
          .last_number = reader.Varint(),
          .front_drift = FromZigzag(reader.Varint()),
          .back_drift = FromZigzag(reader.Varint())};
}

void AppendCell(std::string& out, const Cell& cell) {
  AppendVarint(out, cell.key.size() << 1 | size_t{cell.is_long});
  out.append(cell.key);
  AppendSized(out, cell.value);
}

// Every append to a tree comes this way at each level, so it only hops from length to length.
PlacedCell CellBefore(std::string_view page, size_t offset) {
  for (ByteReader reader(page);;) {
    const size_t begin = page.size() - reader.rest().size();
    reader.Bytes(reader.Varint() >> 1);
    reader.Sized();
    if (page.size() - reader.rest().size() >= offset) return CellAt(page, begin);
  }
}

void AppendChild(std::string& out, const Child& child) {
  std::string value;
  AppendVarint(value, child.count);
  AppendVarint(value, child.number);
  AppendCell(out, {child.separator, value});
}

std::string SplicePage(std::string_view page, size_t begin, size_t end, std::string_view cells) {
  std::string spliced;
  spliced.reserve(page.size() - (end - begin) + cells.size());
  spliced.append(page.substr(0, begin)).append(cells).append(page.substr(end));
  return spliced;
}

std::string_view SeparatorBetween(std::string_view left, std::string_view right) {
  const size_t shared = std::ranges::mismatch(left, right).in2 - right.begin();
  return right.substr(0, std::min(shared + 1, kKeyPrefixBytes));
}

}  // namespace scoria
