// The containers in which Redis packs a small collection into one string.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "encoding/bytes.h"

namespace scoria::rdb {

enum class Packing { kListpack, kZiplist, kZipmap, kIntset };

// Gives a container's elements in order, with integers as text. Throws CorruptData.
class PackedReader {
 public:
  PackedReader(Packing packing, std::string bytes);
  PackedReader(const PackedReader&) = delete;

  bool AtEnd() const;
  std::string Next();
  int64_t NextInteger();

 private:
  std::string NextInListpack();
  std::string ListpackElement();
  std::string NextInZiplist();
  std::string NextInZipmap();
  std::string IntegerOf(size_t bytes);

  Packing packing_;
  std::string bytes_;
  ByteReader reader_;
  size_t integer_bytes_ = 0;  // In an intset.
  bool at_value_ = false;     // In a zipmap.
};

class ListpackWriter {
 public:
  void Add(std::string_view element);
  void Add(int64_t number);
  void Add(const ListpackWriter& more);

  size_t bytes() const { return elements_.size(); }
  std::string Finish() const;

 private:
  void EndElement(size_t begin);

  std::string elements_;
  uint64_t count_ = 0;
};

}  // namespace scoria::rdb
