#include "encoding/rdb/io.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "encoding/rdb/lzf.h"

namespace scoria::rdb {
namespace {

// The first byte of a length, or of a string.
constexpr uint8_t kFourteenBits = 0x40;
constexpr uint8_t kThirtyTwoBits = 0x80;
constexpr uint8_t kSixtyFourBits = 0x81;
constexpr uint8_t kOneByteInteger = 0xc0;  // The next two are of two and four bytes.
constexpr uint8_t kCompressed = 0xc3;

constexpr uint64_t kTakenBytes = 4 << 10;  // At a time. They may inflate 88 times.
constexpr size_t kPieceBytes = 64 << 10;

uint64_t CheckedSize(uint64_t bytes, uint64_t max_bytes) {
  if (bytes <= max_bytes) return bytes;
  throw CorruptData(fmt::format("a string of {} bytes is over the {} that maxmemory allows", bytes, max_bytes));
}

}  // namespace

Input::Input(std::string_view bytes, uint64_t max_string_bytes)
    : Input([bytes]() mutable { return std::exchange(bytes, {}); }, max_string_bytes) {}

bool Input::AtEnd() {
  if (piece_.empty()) piece_ = source_();
  return piece_.empty();
}

void Input::Take(uint64_t count, PieceVisitor visit) {
  while (count > 0) {
    Require(!AtEnd(), "it ends too soon");
    const std::string_view taken = piece_.substr(0, std::min(count, kTakenBytes));
    piece_.remove_prefix(taken.size());
    count -= taken.size();
    offset_ += taken.size();
    crc_.Add(taken);
    visit(taken);
  }
}

std::string Input::Bytes(uint64_t count) {
  std::string bytes;
  Take(CheckedSize(count, max_string_bytes_), [&](std::string_view taken) { bytes += taken; });
  return bytes;
}

uint64_t Input::FinishLength(uint8_t first) {
  if (first < kFourteenBits) return first;
  if (first < kThirtyTwoBits) return uint64_t{first & 0x3fU} << 8 | U8();
  if (first == kThirtyTwoBits) return BigEndian(Bytes(4));
  Require(first == kSixtyFourBits, "a length has an unknown form");
  return BigEndian(Bytes(8));
}

std::string Input::String() {
  std::string bytes;
  ReadString(max_string_bytes_, [&](std::string_view more) { bytes += more; });
  return bytes;
}

void Input::StringInPieces(PieceVisitor visit) {
  std::string piece;
  ReadString(UINT64_MAX, [&](std::string_view more) {
    if (piece.size() >= kPieceBytes) visit(std::exchange(piece, {}));
    piece += more;
  });
  visit(piece);
}

void Input::ReadString(uint64_t max_bytes, PieceVisitor visit) {
  const uint8_t first = U8();
  if (first == kCompressed) return Inflate(max_bytes, visit);
  if (first < kOneByteInteger || first > kCompressed) return Take(CheckedSize(FinishLength(first), max_bytes), visit);
  visit(std::to_string(SignedLittleEndian(Bytes(1U << (first - kOneByteInteger)))));
}

void Input::Inflate(uint64_t max_bytes, PieceVisitor visit) {
  const uint64_t compressed_bytes = Length();
  Inflater inflater(CheckedSize(Length(), max_bytes));
  Take(compressed_bytes, [&](std::string_view taken) { visit(inflater.Add(taken)); });
  inflater.Finish();
}

void Output::Bytes(std::string_view bytes) {
  crc_.Add(bytes);
  buffer_ += bytes;
  if (buffer_.size() >= kPieceBytes) Flush();
}

void Output::Fixed(uint64_t number, size_t bytes) {
  std::string encoded;
  AppendLittleEndian(encoded, number, bytes);
  Bytes(encoded);
}

void Output::Length(uint64_t length) {
  if (length < 1 << 6) return U8(length);
  std::string bytes;
  if (length < 1 << 14) {
    AppendBigEndian(bytes, length | kFourteenBits << 8, 2);
  } else {
    const bool is_wide = length > UINT32_MAX;
    U8(is_wide ? kSixtyFourBits : kThirtyTwoBits);
    AppendBigEndian(bytes, length, is_wide ? 8 : 4);
  }
  Bytes(bytes);
}

void Output::String(std::string_view bytes) {
  Length(bytes.size());
  Bytes(bytes);
}

void Output::Id(StreamId id) {
  Length(id.ms);
  Length(id.sequence);
}

void Output::Flush() {
  sink_(buffer_);
  buffer_.clear();
}

std::string EncodeRawId(StreamId id) {
  std::string bytes;
  AppendU64(bytes, id.ms);
  AppendU64(bytes, id.sequence);
  return bytes;
}

StreamId DecodeRawId(std::string_view bytes) {
  Require(bytes.size() == kRawIdBytes, "a stream id has the wrong length");
  ByteReader reader(bytes);
  return {.ms = reader.U64(), .sequence = reader.U64()};
}

}  // namespace scoria::rdb
