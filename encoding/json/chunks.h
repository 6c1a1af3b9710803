// A JSON document is stored as its canonical text (see scalars.h). A short one is its key's payload. A long one is cut
// anywhere into chunks, which are rows, and the payload lists those in the order of the text:
//
//   payload := entry*
//   entry   := number:varint size:varint depth:u8 quoting:u8 min_depth:u8 commas:varint
//   row     := object:u64 number:u64 -> bytes                                             in string_chunks
//
// An entry says enough to start reading at its chunk, and to pass over the chunk unread on the way to the end of a
// value or to the nth element of an array. It holds no offset, and an edit puts whole values in the place of others, so
// an edit changes no chunk and no entry but those that it falls in.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "encoding/bytes.h"
#include "encoding/json/scan.h"
#include "encoding/row_key.h"

namespace scoria::json {

inline constexpr Family kChunkFamily = Family::kStringChunks;

struct ChunkEntry {
  uint64_t number = 0;  // Of its row, from 1.
  uint64_t size = 0;
  ScanState start;
  int min_depth = 0;    // The least at any point, both ends included.
  uint64_t commas = 0;  // Those at that depth.

  bool operator==(const ChunkEntry&) const = default;
};

// Leaves the number at zero, and moves `state` to the end of the chunk.
ChunkEntry DescribeChunk(std::string_view bytes, ScanState& state);

void AppendChunkEntry(std::string& out, const ChunkEntry& entry);
ChunkEntry ReadChunkEntry(ByteReader& in);

// What a chunk should hold. It may grow to twice as much before it is cut.
uint64_t ChunkBytesFor(uint64_t document_bytes);

// Cuts some of a document's text into chunks of one size, which is at least `chunk_bytes` unless there is only one.
void CutIntoChunks(std::string_view bytes, ScanState start, uint64_t chunk_bytes,
                   absl::FunctionRef<void(ChunkEntry, std::string_view)> visit);

// Throws LimitExceeded.
void CheckDocumentSize(uint64_t bytes, uint64_t max_bytes);

}  // namespace scoria::json
