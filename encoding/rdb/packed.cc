//   listpack := size:u32 count:u16 (element length_backwards)* 0xff
//   ziplist  := size:u32 last_offset:u32 count:u16 (previous_length element)* 0xff
//   zipmap   := count:u8 (length field length spare:u8 value spare_bytes)* 0xff
//   intset   := width:u32 count:u32 integer*
#include "encoding/rdb/packed.h"

#include <algorithm>

#include "base/numbers.h"
#include "encoding/rdb/io.h"

namespace scoria::rdb {
namespace {

constexpr std::string_view kEnd = "\xff";
constexpr uint8_t kLongLength = 0xfe;  // In a ziplist or a zipmap: four bytes follow.
constexpr size_t kListpackFrameBytes = 7;
constexpr size_t kLongStringHeaderBytes = 5;

// The first byte of a listpack's element. Below the first of these, it is an integer itself.
constexpr uint8_t kSixBitString = 0x80;
constexpr uint8_t kThirteenBitInteger = 0xc0;
constexpr uint8_t kTwelveBitString = 0xe0;
constexpr uint8_t kLongString = 0xf0;
constexpr uint8_t kLongInteger = 0xf4;

size_t BackwardsLengthBytes(uint64_t length) {
  return length < 1 << 7 ? 1 : length < 1 << 14 ? 2 : length < 1 << 21 ? 3 : length < 1 << 28 ? 4 : 5;
}

uint64_t ReadShortOrLong(ByteReader& reader) {
  const uint8_t first = reader.U8();
  return first == kLongLength ? LittleEndian(reader.Bytes(4)) : first;
}

}  // namespace

PackedReader::PackedReader(Packing packing, std::string bytes)
    : packing_(packing), bytes_(std::move(bytes)), reader_(bytes_) {
  if (packing == Packing::kZipmap) {
    reader_.U8();
  } else if (packing == Packing::kIntset) {
    integer_bytes_ = LittleEndian(reader_.Bytes(4));
    const uint64_t count = LittleEndian(reader_.Bytes(4));
    Require(integer_bytes_ >= 2 && integer_bytes_ <= 8 && count * integer_bytes_ == reader_.rest().size(),
            "an intset has the wrong size");
  } else {
    Require(LittleEndian(reader_.Bytes(4)) == bytes_.size(), "a packed collection has the wrong size");
    reader_.Bytes(packing == Packing::kZiplist ? 6 : 2);
  }
}

bool PackedReader::AtEnd() const { return reader_.rest() == (packing_ == Packing::kIntset ? "" : kEnd); }

std::string PackedReader::Next() {
  if (packing_ == Packing::kIntset) return IntegerOf(integer_bytes_);
  Require(!reader_.empty() && !reader_.rest().starts_with(kEnd), "a packed collection ends too soon");
  return packing_ == Packing::kListpack  ? NextInListpack()
         : packing_ == Packing::kZiplist ? NextInZiplist()
                                         : NextInZipmap();
}

int64_t PackedReader::NextInteger() {
  if (const std::optional<int64_t> number = ParseInt64(Next())) return *number;
  throw CorruptData("an element is not an integer");
}

std::string PackedReader::IntegerOf(size_t bytes) { return std::to_string(SignedLittleEndian(reader_.Bytes(bytes))); }

std::string PackedReader::NextInListpack() {
  const size_t before = reader_.rest().size();
  std::string element = ListpackElement();
  const size_t length = before - reader_.rest().size();
  // A leading zero is the extra byte of an older Redis: see ListpackWriter::IsDisputed.
  reader_.Bytes(BackwardsLengthBytes(length) + reader_.rest().starts_with('\0'));
  return element;
}

std::string PackedReader::ListpackElement() {
  const uint8_t first = reader_.U8();
  if (first < kSixBitString) return std::to_string(first);
  if (first < kThirteenBitInteger) return std::string(reader_.Bytes(first & 0x3f));
  if (first < kTwelveBitString) return std::to_string(((first & 0x0f) << 8 | reader_.U8()) - ((first & 0x10) << 8));
  if (first < kLongString) return std::string(reader_.Bytes((first & 0x0f) << 8 | reader_.U8()));
  if (first == kLongString) return std::string(reader_.Bytes(LittleEndian(reader_.Bytes(4))));
  Require(first <= kLongInteger, "an element of a listpack has an unknown form");
  return IntegerOf(first == kLongInteger ? 8 : first - kLongString + 1);
}

std::string PackedReader::NextInZiplist() {
  ReadShortOrLong(reader_);
  const uint8_t first = reader_.U8();
  if (first < 0x40) return std::string(reader_.Bytes(first));
  if (first < 0x80) return std::string(reader_.Bytes((first & 0x3f) << 8 | reader_.U8()));
  if (first < 0xc0) return std::string(reader_.Bytes(BigEndian(reader_.Bytes(4))));
  switch (first) {
    case 0xfe: return IntegerOf(1);
    case 0xc0: return IntegerOf(2);
    case 0xf0: return IntegerOf(3);
    case 0xd0: return IntegerOf(4);
    case 0xe0: return IntegerOf(8);
    default: Require(first > 0xf0 && first < 0xfe, "an element of a ziplist has an unknown form");
  }
  return std::to_string(first - 0xf1);
}

std::string PackedReader::NextInZipmap() {
  const uint64_t length = ReadShortOrLong(reader_);
  const uint8_t spare = at_value_ ? reader_.U8() : 0;
  at_value_ = !at_value_;
  return std::string(reader_.Bytes(length + spare).substr(0, length));
}

bool ListpackWriter::IsDisputed(uint64_t string_bytes) {
  const uint64_t length = kLongStringHeaderBytes + string_bytes;
  return string_bytes >= kShortestDisputed && BackwardsLengthBytes(length) != BackwardsLengthBytes(length + 1);
}

void ListpackWriter::Add(std::string_view element) {
  const size_t begin = bytes();
  const bool is_short = element.size() < 1 << 6;
  AppendU8(elements_, is_short ? kSixBitString | element.size() : kLongString);
  if (!is_short) AppendLittleEndian(elements_, element.size(), 4);
  elements_ += element;
  EndElement(begin);
}

void ListpackWriter::Add(int64_t number) {
  const size_t begin = bytes();
  const bool is_short = number >= 0 && number < kSixBitString;
  AppendU8(elements_, is_short ? number : kLongInteger);
  if (!is_short) AppendLittleEndian(elements_, number, 8);
  EndElement(begin);
}

void ListpackWriter::Add(const ListpackWriter& more) {
  elements_ += more.elements_;
  count_ += more.count_;
}

// Seven bits a byte, most significant first. The top bit says that more precede.
void ListpackWriter::EndElement(size_t begin) {
  const uint64_t length = bytes() - begin;
  const size_t groups = BackwardsLengthBytes(length);
  for (size_t i = 1; i <= groups; ++i) AppendU8(elements_, (length >> 7 * (groups - i) & 0x7f) | (i > 1 ? 0x80 : 0));
  ++count_;
}

std::string ListpackWriter::Finish() const {
  std::string listpack;
  AppendLittleEndian(listpack, bytes() + kListpackFrameBytes, 4);
  AppendLittleEndian(listpack, std::min<uint64_t>(count_, UINT16_MAX), 2);
  return listpack.append(elements_).append(kEnd);
}

}  // namespace scoria::rdb
