#include "storage/types/string.h"

#include <algorithm>

#include "base/errors.h"
#include "encoding/hyperloglog.h"

namespace scoria {
namespace {

constexpr uint64_t kShortWalkBytes = 128 << 10;
constexpr uint64_t kChunksReadAtOnce = 16;

uint64_t ChunkBytes(const Metadata& metadata) { return ChunkLayout::Of(metadata).bytes; }

std::string ChunkKey(const Metadata& metadata, uint64_t offset) {
  return NumberedRowKey(ChunkLayout::Of(metadata).family, metadata.object, offset / ChunkBytes(metadata));
}

void ExpectChunks(Transaction& txn, const Metadata& metadata, uint64_t begin, uint64_t end) {
  const uint64_t bytes = ChunkBytes(metadata);
  if (begin / bytes == (end - 1) / bytes) return;
  std::vector<std::string> row_keys;
  for (uint64_t at = begin - begin % bytes; at < end && row_keys.size() < kChunksReadAtOnce; at += bytes) {
    row_keys.push_back(ChunkKey(metadata, at));
  }
  txn.Expect(std::move(row_keys));
}

// Returns `base` with `bytes` laid over it at `offset`.
std::string Overlay(std::string_view base, uint64_t offset, std::string_view bytes) {
  std::string result(base);
  result.resize(std::max<uint64_t>(result.size(), offset + bytes.size()));
  return result.replace(offset, bytes.size(), bytes);
}

// Fills `out` with `source` from `offset` on, and then with zeros.
void CopyPadded(std::string_view source, uint64_t offset, std::span<char> out) {
  const size_t copied = offset < source.size() ? source.copy(out.data(), out.size(), offset) : 0;
  std::ranges::fill(out.subspan(copied), '\0');
}

// Writes into the chunks of an object that held `old_size` bytes.
void WriteChunks(Transaction& txn, const Metadata& metadata, uint64_t old_size, uint64_t offset,
                 std::string_view bytes) {
  const uint64_t chunk_bytes = ChunkBytes(metadata);
  while (!bytes.empty()) {
    const uint64_t within = offset % chunk_bytes;
    const std::string_view piece = bytes.substr(0, chunk_bytes - within);
    const std::string row_key = ChunkKey(metadata, offset);
    if (piece.size() < chunk_bytes && offset - within < old_size) {
      txn.Put(row_key, Overlay(txn.Get(row_key).value(), within, piece));
    } else {
      txn.Put(Row(row_key, std::string(within, '\0'), piece));
    }
    offset += piece.size();
    bytes.remove_prefix(piece.size());
  }
}

// Moves an inline value into the chunks of a new object.
void MoveToChunks(Transaction& txn, Metadata& metadata, Backing backing) {
  metadata.backing = hll::IsDense(metadata.payload, metadata.payload.size()) ? Backing::kRegisterRows : backing;
  metadata.object = txn.NewObject();
  WriteChunks(txn, metadata, 0, 0, std::exchange(metadata.payload, {}));
}

void StoreWhole(Key& key, std::string_view value, int64_t deadline_ms, Backing if_short) {
  Metadata metadata{.type = ValueType::kString,
                    .backing = if_short,
                    .deadline_ms = deadline_ms,
                    .size = value.size(),
                    .payload = value};
  if (value.size() > String::kMaxInlineBytes) MoveToChunks(key.txn(), metadata, Backing::kWideRows);
  key.Store(metadata);
}

}  // namespace

String::String(Key key) : key_(std::move(key)) { key_.Expect(ValueType::kString); }

void String::Assign(Key& key, std::string_view value, int64_t deadline_ms) {
  StoreWhole(key, value, deadline_ms, Backing::kInline);
}

void String::Rewrite(std::string_view value) {
  StoreWhole(key_, value, key_.metadata().deadline_ms, Backing::kInlineEdited);
}

void String::Read(uint64_t offset, std::span<char> out) const {
  const Metadata& metadata = key_.metadata();
  const uint64_t end = metadata.object == 0 ? 0 : std::min<uint64_t>(offset + out.size(), size());
  for (uint64_t chunks = 0; offset < end; ++chunks) {
    if (chunks % kChunksReadAtOnce == 0) ExpectChunks(key_.txn(), metadata, offset, end);
    const uint64_t within = offset % ChunkBytes(metadata);
    const std::span<char> piece = out.first(std::min<uint64_t>(out.size(), ChunkBytes(metadata) - within));
    CopyPadded(key_.txn().Get(ChunkKey(metadata, offset)).value(), within, piece);
    offset += piece.size();
    out = out.subspan(piece.size());
  }
  CopyPadded(metadata.payload, offset, out);
}

std::string_view String::Bytes() {
  if (key_.metadata().object == 0) return key_.metadata().payload;
  CheckValueSize(size(), key_.txn().limits().memory.one_value());
  key_.txn().Charge(size() / ChunkLayout::kNarrowBytes);
  joined_.resize(size());
  Read(0, joined_);
  return joined_;
}

void String::Write(uint64_t offset, std::string_view bytes) {
  if (offset + bytes.size() > static_cast<uint64_t>(key_.txn().max_string_bytes())) {
    throw LimitExceeded("string exceeds maximum allowed size (proto-max-bulk-len)");
  }
  Overwrite(offset, bytes);
}

void String::Overwrite(uint64_t offset, std::string_view bytes) {
  Transaction& txn = key_.txn();
  Metadata metadata = key_.metadata();
  metadata.size = std::max<uint64_t>(size(), offset + bytes.size());
  std::string edited;
  if (metadata.object == 0 && metadata.size <= kMaxInlineBytes) {
    edited = Overlay(metadata.payload, offset, bytes);
    metadata.backing = Backing::kInlineEdited;
    metadata.payload = edited;
  } else {
    if (metadata.object == 0) MoveToChunks(txn, metadata, Backing::kRows);
    WriteChunks(txn, metadata, size(), offset, bytes);
  }
  key_.Store(metadata);
}

ChunkCursor::ChunkCursor(const String& string, uint64_t begin, uint64_t end)
    : key_(string.key()), offset_(begin - begin % kPieceBytes), end_(std::min(end, string.size())) {
  const Metadata& metadata = key_.metadata();
  if (metadata.object != 0 && end_ > offset_ + kShortWalkBytes) {
    scan_.emplace(key_.txn(), RowRange{ChunkKey(metadata, offset_), ChunkKey(metadata, end_ + ChunkBytes(metadata))});
  }
  Load();
}

void ChunkCursor::Next() {
  offset_ += kPieceBytes;
  if (scan_ && offset_ % ChunkBytes(key_.metadata()) == 0) scan_->Next();
  Load();
}

void ChunkCursor::Load() {
  const Metadata& metadata = key_.metadata();
  if (scan_) offset_ = scan_->valid() ? std::max(offset_, NumberInRowKey(scan_->key()) * ChunkBytes(metadata)) : end_;
  if (!valid()) return;
  if (metadata.object == 0) {
    bytes_ = metadata.payload.substr(offset_, kPieceBytes);
    return;
  }
  const uint64_t within = offset_ % ChunkBytes(metadata);
  if (!scan_ && (!row_ || within == 0)) row_ = key_.txn().Get(ChunkKey(metadata, offset_));
  const std::string_view chunk = scan_ ? scan_->value() : row_->value();
  bytes_ = chunk.substr(std::min<uint64_t>(within, chunk.size()), kPieceBytes);
}

}  // namespace scoria
