// The pages of a counted B+tree. docs/format-trees.md has a worked example.
//
//   root  := nothing | height:u8 size:varint last_number:varint front_drift:zigzag back_drift:zigzag page
//   page  := cell*
//   cell  := (key_length << 1 | is_long):varint key value:sized
//
// In a leaf, a cell is an element. A long one keeps only a prefix of its key, and its value is the number of a row:
//
//   long_element := key:sized value
//
// In a branch, a cell's key separates its child from the one before, and its value is `count:varint number:varint`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "encoding/bytes.h"

namespace scoria {

// A key in a branch or in a long cell is cut to this length, so one of exactly this length may be only a prefix.
inline constexpr size_t kKeyPrefixBytes = 64;

struct TreeHeader {
  uint8_t height = 0;        // Zero if the root is a leaf.
  uint64_t size = 0;         // Elements.
  uint64_t last_number = 0;  // Given to a page or a long element.
  // What the first and the last leaf have gained since the counts above them were written.
  int64_t front_drift = 0;
  int64_t back_drift = 0;
};
void AppendTreeHeader(std::string& out, const TreeHeader& header);
TreeHeader ReadTreeHeader(ByteReader& reader);

struct Cell {
  std::string_view key;
  std::string_view value;
  bool is_long = false;
};
void AppendCell(std::string& out, const Cell& cell);

// A cell, and the bytes that it takes up in a page.
struct PlacedCell : Cell {
  size_t begin = 0;
  size_t end = 0;
};

// Throws CorruptData if no whole cell starts at `offset`.
inline PlacedCell CellAt(std::string_view page, size_t offset) {
  ByteReader reader(page.substr(offset));
  const uint64_t tag = reader.Varint();
  const Cell cell{.key = reader.Bytes(tag >> 1), .value = reader.Sized(), .is_long = (tag & 1) != 0};
  return {cell, offset, page.size() - reader.rest().size()};
}

// The last cell that starts before `offset`, which is not zero.
PlacedCell CellBefore(std::string_view page, size_t offset);

// What a branch knows about a page below it.
struct Child {
  std::string_view separator;
  uint64_t count = 0;  // Of the elements under it.
  uint64_t number = 0;
};
void AppendChild(std::string& out, const Child& child);
inline Child ChildIn(const Cell& cell) {
  ByteReader reader(cell.value);
  return {.separator = cell.key, .count = reader.Varint(), .number = reader.Varint()};
}

// Returns `page` with `cells` in the place of the bytes from `begin` up to `end`.
std::string SplicePage(std::string_view page, size_t begin, size_t end, std::string_view cells);

// The shortest prefix of `right` that is greater than `left`, but no longer than kKeyPrefixBytes.
std::string_view SeparatorBetween(std::string_view left, std::string_view right);

}  // namespace scoria
