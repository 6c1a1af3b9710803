#include "encoding/rdb.h"

#include <lzf.h>

#include <boost/crc.hpp>

#include "encoding/bytes.h"

namespace scoria {
namespace {

constexpr uint8_t kFunctionOpcode = 0xf5;
constexpr uint64_t kFirstVersionWithFunctions = 10;
constexpr uint64_t kNewestVersion = 14;
constexpr size_t kVersionBytes = 2;
constexpr size_t kChecksumBytes = 8;

// The first byte of a length, or of a string.
constexpr uint8_t kFourteenBits = 0x40;
constexpr uint8_t kThirtyTwoBits = 0x80;
constexpr uint8_t kSixtyFourBits = 0x81;
constexpr uint8_t kCompressed = 0xc3;

uint64_t Checksum(std::string_view bytes) {
  return boost::crc<64, 0xad93d23594c935a9, 0, 0, true, true>(bytes.data(), bytes.size());
}

void AppendLittleEndian(std::string& out, uint64_t number, size_t bytes) {
  for (; bytes > 0; --bytes, number >>= 8) AppendU8(out, number);
}

uint64_t LittleEndian(std::string_view bytes) {
  uint64_t number = 0;
  for (; !bytes.empty(); bytes.remove_suffix(1)) number = number << 8 | static_cast<uint8_t>(bytes.back());
  return number;
}

uint64_t ReadLength(ByteReader& reader) {
  const uint8_t first = reader.U8();
  if (first < kFourteenBits) return first;
  if (first < kThirtyTwoBits) return uint64_t{first & 0x3fU} << 8 | reader.U8();
  if (first == kThirtyTwoBits) return __builtin_bswap32(LittleEndian(reader.Bytes(4)));
  if (first == kSixtyFourBits) return reader.U64();
  throw CorruptData("a length has an unknown form");
}

std::string ReadString(ByteReader& reader, size_t max_bytes) {
  if (!reader.rest().starts_with(static_cast<char>(kCompressed))) return std::string(reader.Bytes(ReadLength(reader)));
  reader.U8();
  const uint64_t compressed_size = ReadLength(reader);
  const uint64_t size = ReadLength(reader);
  const std::string_view compressed = reader.Bytes(compressed_size);
  if (size > max_bytes) throw CorruptData("it holds more than maxmemory allows");
  std::string bytes(size, '\0');
  if (compressed.empty() || lzf_decompress(compressed.data(), compressed.size(), bytes.data(), size) != size) {
    throw CorruptData("a compressed string is damaged");
  }
  return bytes;
}

}  // namespace

std::string EncodeFunctionPayload(const std::vector<std::string_view>& sources) {
  std::string payload;
  for (const std::string_view source : sources) {
    AppendU8(payload, kFunctionOpcode);
    AppendU8(payload, kSixtyFourBits);
    AppendU64(payload, source.size());
    payload += source;
  }
  AppendLittleEndian(payload, kFirstVersionWithFunctions, kVersionBytes);
  AppendLittleEndian(payload, Checksum(payload), kChecksumBytes);
  return payload;
}

std::vector<std::string> DecodeFunctionPayload(std::string_view payload, size_t max_bytes) {
  const size_t body_size = payload.size() - kVersionBytes - kChecksumBytes;
  if (body_size > payload.size() || LittleEndian(payload.substr(body_size, kVersionBytes)) > kNewestVersion ||
      LittleEndian(payload.substr(body_size + kVersionBytes)) !=
          Checksum(payload.substr(0, body_size + kVersionBytes))) {
    throw CorruptData("DUMP payload version or checksum are wrong");
  }
  std::vector<std::string> sources;
  for (ByteReader reader(payload.substr(0, body_size)); !reader.empty();) {
    if (reader.U8() != kFunctionOpcode) throw CorruptData("given type is not a function");
    max_bytes -= std::min(max_bytes, sources.emplace_back(ReadString(reader, max_bytes)).size());
  }
  return sources;
}

}  // namespace scoria
