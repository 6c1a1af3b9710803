#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <memory_resource>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "encoding/json/chunks.h"
#include "encoding/metadata.h"
#include "storage/types/json/meter.h"

namespace scoria::json {

// The bytes from `begin` up to, but not including, `end`.
struct Span {
  uint64_t begin;
  uint64_t end;

  uint64_t size() const { return end - begin; }
};

// Canonical JSON that is addressed by offset, and read a chunk at a time: see encoding/json/chunks.h. Edits stay in
// memory until WriteChunks.
class Text {
  struct Chunk {
    ChunkEntry entry;                        // Once it is edited, only the number and the start hold.
    std::optional<std::pmr::string> edited;  // Its bytes, unless they are as stored.

    uint64_t size() const { return edited ? edited->size() : entry.size; }
  };

 public:
  // Some of the text, on its way to another place at the same depth. It takes whole chunks along without reading them.
  struct Excerpt {
    std::pmr::string head;
    std::pmr::vector<Chunk> rest;
  };

  struct Stop {
    uint64_t offset;
    uint64_t commas;  // How many were met, counting one at `offset`.
  };

  // The bytes, or the payload, must outlive it.
  Text(Meter& meter, std::string_view bytes) : Text(meter, {.size = bytes.size(), .payload = bytes}) {}
  Text(Meter& meter, const Metadata& stored);
  Text(const Text&) = delete;

  Meter& meter() const { return meter_; }
  uint64_t size() const { return size_; }

  // ---- Reading: text.cc ----

  char At(uint64_t offset) { return From(offset).front(); }
  bool HasAt(uint64_t offset, std::string_view bytes);
  // `visit` must not use this text.
  void Read(Span span, absl::FunctionRef<void(std::string_view)> visit);
  std::pmr::string Copy(Span span);

  // Takes the offset of an opening quote, and returns the one after its closing quote.
  uint64_t EndOfString(uint64_t offset);
  // Starts at a child of an array or object whose children are at `depth`. Stops at the last of so many of its commas,
  // or at its closing bracket if that comes first.
  Stop Skip(uint64_t offset, int depth, uint64_t commas);

  // ---- Writing: text_edits.cc ----

  // Whatever comes before the span keeps its offset. What is put in must leave the brackets and quotes as balanced as
  // it finds them. Throws LimitExceeded.
  void Replace(Span span, std::string_view bytes) { Splice(span, bytes, {}); }
  void Replace(Span span, Excerpt excerpt) { Splice(span, excerpt.head, excerpt.rest); }
  // The span must be replaced before the excerpt is put anywhere.
  Excerpt Take(Span span);

  // Brings the rows of `object` up to date, and returns the payload. The text must not be used afterwards.
  std::string WriteChunks(ObjectId object);

 private:
  Chunk& current() { return chunks_[current_]; }
  void Advance() { current_begin_ += chunks_[current_++].size(); }
  void Retreat() { current_begin_ -= chunks_[--current_].size(); }
  // Makes the chunk that holds `offset` the current one.
  void MoveTo(uint64_t offset);
  // From there to the end of the chunk. Like BytesOf, valid until another chunk is read or any is changed.
  std::string_view From(uint64_t offset);
  std::string_view BytesOf(const Chunk& chunk);
  void ExpectChunksUpTo(uint64_t end);

  void Splice(Span span, std::string_view head, std::span<Chunk> rest);
  std::pmr::string& Edit(Chunk& chunk);
  void DropAfterCurrent(size_t count);
  void InsertAfterCurrent(std::span<Chunk> chunks);
  void ResizeCurrent();

  Meter& meter_;
  const ObjectId object_;
  const std::string_view payload_;
  uint64_t size_;
  std::pmr::vector<Chunk> chunks_;
  uint64_t last_number_ = 0;
  std::vector<uint64_t> dropped_numbers_;

  // Chunks do not know their offsets, which an edit would shift. Most moves are short, so it walks from the last place.
  size_t current_ = 0;
  uint64_t current_begin_ = 0;
  std::optional<Row> row_;  // The one read last.
  uint64_t row_number_ = 0;
};

}  // namespace scoria::json
