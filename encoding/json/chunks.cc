#include "encoding/json/chunks.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.h"

namespace scoria::json {

ChunkEntry DescribeChunk(std::string_view bytes, ScanState& state) {
  ChunkEntry entry{.size = bytes.size(), .start = state, .min_depth = state.depth};
  Scan(bytes, state, [&](bool is_comma, int depth) {
    if (depth < entry.min_depth) entry.min_depth = depth, entry.commas = 0;
    entry.commas += is_comma && depth == entry.min_depth;
    return false;
  });
  return entry;
}

void AppendChunkEntry(std::string& out, const ChunkEntry& entry) {
  AppendVarint(out, entry.number);
  AppendVarint(out, entry.size);
  AppendU8(out, entry.start.depth);
  AppendU8(out, static_cast<uint8_t>(entry.start.quoting));
  AppendU8(out, entry.min_depth);
  AppendVarint(out, entry.commas);
}

ChunkEntry ReadChunkEntry(ByteReader& in) {
  return {.number = in.Varint(),
          .size = in.Varint(),
          .start = {.depth = in.U8(), .quoting = ScanState::Quoting{in.U8()}},
          .min_depth = in.U8(),
          .commas = in.Varint()};
}

// A read by path scans a chunk or two, and every command decodes all the entries, so the two are kept in balance. Twice
// the largest size is the most that the committer splices.
uint64_t ChunkBytesFor(uint64_t document_bytes) {
  return std::clamp<uint64_t>(document_bytes / 1024, 4 << 10, 64 << 10);
}

void CutIntoChunks(std::string_view bytes, ScanState start, uint64_t chunk_bytes,
                   absl::FunctionRef<void(ChunkEntry, std::string_view)> visit) {
  for (uint64_t left = std::max<uint64_t>(bytes.size() / chunk_bytes, 1); left > 0; --left) {
    const std::string_view chunk = bytes.substr(0, bytes.size() / left);
    visit(DescribeChunk(chunk, start), chunk);
    bytes.remove_prefix(chunk.size());
  }
}

void CheckDocumentSize(uint64_t bytes, uint64_t max_bytes) {
  if (bytes <= max_bytes) return;
  throw LimitExceeded(fmt::format("the document would be larger than the {} bytes that maxmemory allows", max_bytes));
}

}  // namespace scoria::json
