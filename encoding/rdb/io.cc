#include "encoding/rdb/io.h"

#include <fmt/core.h>
#include <lzf.h>

#include <utility>

namespace scoria::rdb {
namespace {

// The first byte of a length, or of a string.
constexpr uint8_t kFourteenBits = 0x40;
constexpr uint8_t kThirtyTwoBits = 0x80;
constexpr uint8_t kSixtyFourBits = 0x81;
constexpr uint8_t kOneByteInteger = 0xc0;  // The next two are of two and four bytes.
constexpr uint8_t kCompressed = 0xc3;

constexpr uint64_t kMaxInflation = 88;  // Three bytes of LZF stand for at most 264.
constexpr size_t kFlushBytes = 64 << 10;

}  // namespace

uint64_t LittleEndian(std::string_view bytes) {
  uint64_t number = 0;
  for (; !bytes.empty(); bytes.remove_suffix(1)) number = number << 8 | static_cast<uint8_t>(bytes.back());
  return number;
}

int64_t SignedLittleEndian(std::string_view bytes) {
  const size_t unused_bits = 64 - 8 * bytes.size();
  return static_cast<int64_t>(LittleEndian(bytes) << unused_bits) >> unused_bits;
}

void AppendLittleEndian(std::string& out, uint64_t number, size_t bytes) {
  for (; bytes > 0; --bytes, number >>= 8) AppendU8(out, number);
}

Input::Input(std::string_view bytes, uint64_t max_string_bytes)
    : Input([bytes]() mutable { return std::exchange(bytes, {}); }, max_string_bytes) {}

bool Input::AtEnd() {
  if (piece_.empty()) piece_ = source_();
  return piece_.empty();
}

void Input::CheckSize(uint64_t bytes) const {
  if (bytes <= max_string_bytes_) return;
  throw CorruptData(fmt::format("a string of {} bytes is over the {} that maxmemory allows", bytes, max_string_bytes_));
}

std::string Input::Bytes(uint64_t count) {
  CheckSize(count);
  std::string bytes;
  while (bytes.size() < count) {
    Require(!AtEnd(), "it ends too soon");
    const std::string_view taken = piece_.substr(0, count - bytes.size());
    bytes += taken;
    piece_.remove_prefix(taken.size());
    offset_ += taken.size();
  }
  crc_.Add(bytes);
  return bytes;
}

uint64_t Input::FinishLength(uint8_t first) {
  if (first < kFourteenBits) return first;
  if (first < kThirtyTwoBits) return uint64_t{first & 0x3fU} << 8 | U8();
  if (first == kThirtyTwoBits) return __builtin_bswap32(Fixed(4));
  Require(first == kSixtyFourBits, "a length has an unknown form");
  return __builtin_bswap64(Fixed(8));
}

std::string Input::String() {
  const uint8_t first = U8();
  if (first == kCompressed) return Inflate();
  if (first < kOneByteInteger || first > kCompressed) return Bytes(FinishLength(first));
  return std::to_string(SignedLittleEndian(Bytes(1U << (first - kOneByteInteger))));
}

std::string Input::Inflate() {
  const uint64_t compressed_size = Length();
  const uint64_t size = Length();
  CheckSize(size);
  const std::string compressed = Bytes(compressed_size);
  Require(size > 0 && size <= kMaxInflation * compressed.size(), "a compressed string is damaged");
  std::string bytes(size, '\0');
  Require(lzf_decompress(compressed.data(), compressed.size(), bytes.data(), size) == size,
          "a compressed string is damaged");
  return bytes;
}

void Output::Bytes(std::string_view bytes) {
  crc_.Add(bytes);
  buffer_ += bytes;
  if (buffer_.size() >= kFlushBytes) Flush();
}

void Output::Fixed(uint64_t number, size_t bytes) {
  std::string encoded;
  AppendLittleEndian(encoded, number, bytes);
  Bytes(encoded);
}

void Output::Length(uint64_t length) {
  if (length < 1 << 6) return U8(length);
  if (length < 1 << 14) return Fixed(__builtin_bswap16(length | kFourteenBits << 8), 2);
  const bool is_wide = length > UINT32_MAX;
  U8(is_wide ? kSixtyFourBits : kThirtyTwoBits);
  is_wide ? Fixed(__builtin_bswap64(length), 8) : Fixed(__builtin_bswap32(length), 4);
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
