// The primitives that every stored format is made of.
//
//   u8      one byte
//   u64     eight bytes, most significant first, so that byte order is numeric order
//   varint  seven bits a byte, least significant first; the top bit says that more follow
//   sized   a varint length, then that many bytes
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace scoria {

// Stored bytes that do not follow their grammar.
class CorruptData : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline void AppendU8(std::string& out, uint8_t value) { out.push_back(static_cast<char>(value)); }
void AppendU64(std::string& out, uint64_t value);
void AppendVarint(std::string& out, uint64_t value);
void AppendSized(std::string& out, std::string_view bytes);

// Reads primitives from the front of a byte string, and throws CorruptData rather than pass its end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  bool empty() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  std::string_view Bytes(size_t count) {
    if (count > rest_.size()) Throw("a row ends too soon");
    const std::string_view bytes(rest_.data(), count);
    rest_.remove_prefix(count);
    return bytes;
  }
  uint8_t U8() { return static_cast<uint8_t>(Bytes(1)[0]); }
  uint64_t U64();
  uint64_t Varint() {
    const uint8_t first = U8();
    return first < 0x80 ? first : LongVarint(first);
  }
  std::string_view Sized() { return Bytes(Varint()); }

 private:
  uint64_t LongVarint(uint8_t first);
  [[noreturn]] static void Throw(const char* fault);

  std::string_view rest_;
};

}  // namespace scoria
