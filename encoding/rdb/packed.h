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
  // Each element ends with its own length, in as few bytes as hold it. Up to 7.4 at least, Redis takes one byte more
  // for a length that just fills them (16,383, 2,097,151 and 268,435,455), and so crashes on what 8.8 writes, and 8.8
  // on what it writes. No spelling suits both, so a string that is disputed must be kept from older readers.
  static bool IsDisputed(uint64_t string_bytes);
  static constexpr uint64_t kShortestDisputed = 16'378;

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
