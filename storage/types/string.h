#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "storage/engine/key.h"
#include "storage/engine/row_cursor.h"

namespace scoria {

// How a long string is cut. One that was written whole will probably be read whole, which costs a lookup for each
// chunk, so its chunks are wide. One that was built by edits will probably get more, each of which copies a chunk.
struct ChunkLayout {
  static constexpr uint64_t kNarrowBytes = 4 << 10;
  static constexpr uint64_t kWideBytes = 64 << 10;

  static ChunkLayout Of(const Metadata& metadata) {
    return {metadata.backing == Backing::kRegisterRows ? Family::kHllRegisters : Family::kStringChunks,
            metadata.backing == Backing::kWideRows ? kWideBytes : kNarrowBytes};
  }

  Family family;
  uint64_t bytes;
};

// A short string is its key's payload. A long one is cut into chunks, of which any may be short or missing and reads as
// zeros, so that an edit rewrites only the chunks that it touches.
class String {
 public:
  static constexpr uint64_t kMaxInlineBytes = 8 << 10;

  // Throws WrongType. A missing key is an empty string.
  explicit String(Key key);

  // Makes `key` hold `value`, whatever it held.
  static void Assign(Key& key, std::string_view value, int64_t deadline_ms);

  Key& key() { return key_; }
  const Key& key() const { return key_; }
  bool exists() const { return key_.exists(); }
  uint64_t size() const { return key_.metadata().size; }

  // Fills `out` from `offset` on. Bytes past the end read as zeros.
  void Read(uint64_t offset, std::span<char> out) const;
  // The whole value, valid until it changes. Throws LimitExceeded if memory does not allow one that large.
  std::string_view Bytes();

  // Keeps the deadline.
  void Set(std::string_view value) { Assign(key_, value, key_.metadata().deadline_ms); }
  // The same, for a value that was edited rather than replaced.
  void Rewrite(std::string_view value);
  // Overwrites from `offset` on, and grows the string with zeros to reach there. Throws LimitExceeded.
  void Write(uint64_t offset, std::string_view bytes);
  // Appends, with no limit on the length: like Redis, we load longer strings than `proto-max-bulk-len` lets be made.
  void Extend(std::string_view bytes) { Overwrite(size(), bytes); }

 private:
  void Overwrite(uint64_t offset, std::string_view bytes);

  Key key_;
  std::string joined_;
};

// Walks, piece by piece, what is stored of a string from `begin` up to `end`. Every byte that it leaves out is
// zero, so a long walk costs what is stored rather than what is spanned. The string must not change meanwhile.
class ChunkCursor {
 public:
  static constexpr uint64_t kPieceBytes = ChunkLayout::kNarrowBytes;

  ChunkCursor(const String& string, uint64_t begin, uint64_t end);

  bool valid() const { return offset_ < end_; }
  uint64_t offset() const { return offset_; }        // A multiple of kPieceBytes.
  std::string_view bytes() const { return bytes_; }  // At most kPieceBytes, and perhaps none.
  void Next();

 private:
  void Load();

  const Key& key_;
  uint64_t offset_;
  uint64_t end_;
  std::string_view bytes_;
  std::optional<Row> row_;         // A short walk reads each chunk by itself, and so needs no worker.
  std::optional<RowCursor> scan_;  // A long one skips what is missing.
};

}  // namespace scoria
