#include "encoding/bytes.h"

#include <endian.h>

#include <cstring>

namespace scoria {

void AppendU64(std::string& out, uint64_t value) {
  const uint64_t big_endian = htobe64(value);
  out.append(reinterpret_cast<const char*>(&big_endian), sizeof big_endian);
}

void AppendVarint(std::string& out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) AppendU8(out, value | 0x80);
  AppendU8(out, value);
}

void AppendSized(std::string& out, std::string_view bytes) {
  AppendVarint(out, bytes.size());
  out.append(bytes);
}

uint64_t ByteReader::U64() {
  uint64_t big_endian = 0;
  std::memcpy(&big_endian, Bytes(sizeof big_endian).data(), sizeof big_endian);
  return be64toh(big_endian);
}

uint64_t ByteReader::LongVarint(uint8_t first) {
  uint64_t value = first & 0x7f;
  for (int shift = 7; shift < 64; shift += 7) {
    const uint64_t byte = U8();
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80) return value;
  }
  Throw("a varint is too long");
}

void ByteReader::Throw(const char* fault) { throw CorruptData(fault); }

}  // namespace scoria
