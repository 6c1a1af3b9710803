#include "storage/types/json/text.h"

#include <cassert>

namespace scoria::json {
namespace {

constexpr size_t kChunksExpectedAtOnce = 32;
constexpr size_t kLeastEntryBytes = 7;
constexpr uint64_t kStepsPerEntry = 16;
constexpr uint64_t kStepsPerCall = 16;
constexpr uint64_t kBytesCopiedPerStep = 8;

}  // namespace

Text::Text(Meter& meter, const Metadata& stored)
    : meter_(meter), object_(stored.object), payload_(stored.payload), size_(stored.size), chunks_(&meter) {
  meter.AllowFor(size_);
  if (object_ == 0) {
    chunks_.push_back({.entry = {.size = payload_.size()}});
    return;
  }
  meter.Spend(payload_.size() / kLeastEntryBytes * kStepsPerEntry);
  chunks_.reserve(payload_.size() / kLeastEntryBytes);
  for (ByteReader in(payload_); !in.empty();) {
    chunks_.push_back({.entry = ReadChunkEntry(in)});
    last_number_ = std::max(last_number_, chunks_.back().entry.number);
  }
}

void Text::MoveTo(uint64_t offset) {
  if (offset >= size_) throw CorruptData("a JSON document ends too soon");
  uint64_t moves = 0;
  for (; offset < current_begin_; ++moves) Retreat();
  for (; offset - current_begin_ >= chunks_.at(current_).size(); ++moves) Advance();
  meter_.Spend(moves);
}

std::string_view Text::From(uint64_t offset) {
  MoveTo(offset);
  return BytesOf(current()).substr(offset - current_begin_);
}

std::string_view Text::BytesOf(const Chunk& chunk) {
  if (chunk.edited) return *chunk.edited;
  if (object_ == 0) return payload_;
  if (row_number_ != chunk.entry.number) {
    meter_.Spend(8 * kStepsPerCall);
    row_ = meter_.txn().Get(NumberedRowKey(kChunkFamily, object_, chunk.entry.number));
    row_number_ = chunk.entry.number;
    if (row_->value().size() != chunk.entry.size) throw CorruptData("a chunk of a JSON document has the wrong size");
  }
  return row_->value();
}

void Text::ExpectChunksUpTo(uint64_t end) {
  if (end <= current_begin_ + current().size()) return;
  std::vector<std::string> row_keys;
  uint64_t begin = current_begin_;
  for (size_t i = current_; begin < end && i < current_ + kChunksExpectedAtOnce; begin += chunks_[i++].size()) {
    if (!chunks_.at(i).edited) row_keys.push_back(NumberedRowKey(kChunkFamily, object_, chunks_[i].entry.number));
  }
  meter_.txn().Expect(std::move(row_keys));
}

bool Text::HasAt(uint64_t offset, std::string_view bytes) {
  if (offset + bytes.size() > size_) return false;
  while (!bytes.empty()) {
    const std::string_view piece = From(offset).substr(0, bytes.size());
    if (!bytes.starts_with(piece)) return false;
    meter_.Spend(piece.size() / kBytesCopiedPerStep);
    offset += piece.size();
    bytes.remove_prefix(piece.size());
  }
  return true;
}

void Text::Read(Span span, absl::FunctionRef<void(std::string_view)> visit) {
  meter_.Spend(kStepsPerCall + span.size() / kBytesCopiedPerStep);
  for (size_t pieces = 0; span.size() > 0; ++pieces) {
    MoveTo(span.begin);
    if (pieces % kChunksExpectedAtOnce == 0) ExpectChunksUpTo(span.end);
    const std::string_view piece = From(span.begin).substr(0, span.size());
    visit(piece);
    span.begin += piece.size();
  }
}

std::pmr::string Text::Copy(Span span) {
  std::pmr::string bytes(&meter_);
  bytes.reserve(span.size());
  Read(span, [&](std::string_view piece) { bytes += piece; });
  return bytes;
}

uint64_t Text::EndOfString(uint64_t offset) {
  ++offset;
  for (auto quoting = ScanState::Quoting::kInString; quoting != ScanState::Quoting::kOutside;) {
    const size_t length = ScanString(From(offset), 0, quoting);
    meter_.Spend(kStepsPerCall + length);
    offset += length;
  }
  return offset;
}

Text::Stop Text::Skip(uint64_t offset, int depth, uint64_t commas) {
  assert(depth > 0 && commas > 0);
  uint64_t met = 0;
  const auto stops = [&](bool is_comma, int at_depth) {
    return is_comma ? at_depth == depth && ++met == commas : at_depth < depth;
  };
  const auto commas_in = [&](const ChunkEntry& entry) { return entry.min_depth == depth ? entry.commas : 0; };
  const auto has_no_stop = [&](const Chunk& chunk) {
    return !chunk.edited && chunk.entry.min_depth >= depth && met + commas_in(chunk.entry) < commas;
  };
  for (ScanState state{.depth = depth};; state = current().entry.start, offset = current_begin_) {
    const std::string_view bytes = From(offset);
    const size_t length = Scan(bytes, state, stops);
    meter_.Spend(kStepsPerCall + length);
    if (length < bytes.size()) return {offset + length, met};
    for (Advance(); has_no_stop(chunks_.at(current_)); Advance()) {
      met += commas_in(current().entry);
      meter_.Spend(2);
    }
  }
}

}  // namespace scoria::json
