// The primitives of the RDB format, read and written a piece at a time.
#pragma once

#include <absl/functional/function_ref.h>

#include <boost/crc.hpp>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "encoding/byte_order.h"
#include "encoding/bytes.h"
#include "encoding/stream_rows.h"

namespace scoria::rdb {

class Crc {
 public:
  void Add(std::string_view bytes) { state_.process_bytes(bytes.data(), bytes.size()); }
  uint64_t value() const { return state_.checksum(); }

 private:
  boost::crc_optimal<64, 0xad93d23594c935a9, 0, 0, true, true> state_;
};

inline void Require(bool holds, const char* problem) {
  if (!holds) throw CorruptData(problem);
}

// Trusts no length: memory is taken only for bytes that have come. Throws CorruptData.
class Input {
 public:
  // Gives the next piece, which lasts until the next call; nothing at the end.
  using Source = std::function<std::string_view()>;

  Input(Source source, uint64_t max_string_bytes) : source_(std::move(source)), max_string_bytes_(max_string_bytes) {}
  Input(std::string_view bytes, uint64_t max_string_bytes);

  bool AtEnd();
  uint64_t offset() const { return offset_; }
  uint64_t crc() const { return crc_.value(); }  // Of all before the offset.

  std::string Bytes(uint64_t count);
  uint8_t U8() { return Bytes(1).front(); }
  uint64_t Fixed(size_t bytes) { return LittleEndian(Bytes(bytes)); }
  uint64_t Length() { return FinishLength(U8()); }
  std::string String();
  // The same for a string of any length, in bounded memory. Only the last piece may be short, or empty.
  using PieceVisitor = absl::FunctionRef<void(std::string_view)>;
  void StringInPieces(PieceVisitor visit);
  StreamId Id() { return {.ms = Length(), .sequence = Length()}; }

 private:
  uint64_t FinishLength(uint8_t first);
  void ReadString(uint64_t max_bytes, PieceVisitor visit);
  void Inflate(uint64_t max_bytes, PieceVisitor visit);
  void Take(uint64_t count, PieceVisitor visit);

  Source source_;
  uint64_t max_string_bytes_;
  std::string_view piece_;
  uint64_t offset_ = 0;
  Crc crc_;
};

class Output {
 public:
  using Sink = std::function<void(std::string_view)>;

  explicit Output(Sink sink) : sink_(std::move(sink)) {}

  void Bytes(std::string_view bytes);
  template <typename Byte>
  void U8(Byte byte) {
    Fixed(static_cast<uint8_t>(byte), 1);
  }
  void Fixed(uint64_t number, size_t bytes);
  void Length(uint64_t length);
  void String(std::string_view bytes);
  void Id(StreamId id);
  uint64_t crc() const { return crc_.value(); }  // Of all so far.
  // Hands the sink what is left.
  void Flush();

 private:
  Sink sink_;
  std::string buffer_;
  Crc crc_;
};

// A stream id in sixteen bytes.
inline constexpr size_t kRawIdBytes = 16;
std::string EncodeRawId(StreamId id);
StreamId DecodeRawId(std::string_view bytes);

}  // namespace scoria::rdb
