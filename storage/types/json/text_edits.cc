#include <absl/container/flat_hash_set.h>

#include <iterator>

#include "storage/types/json/text.h"

namespace scoria::json {
namespace {

constexpr uint64_t kMinChunkBytes = 1 << 10;
constexpr uint64_t kBytesMovedPerStep = 64;

}  // namespace

std::pmr::string& Text::Edit(Chunk& chunk) {
  if (!chunk.edited) chunk.edited = std::pmr::string(BytesOf(chunk), &meter_);
  return *chunk.edited;
}

void Text::DropAfterCurrent(size_t count) {
  meter_.Spend(chunks_.size() - current_);
  const auto first = chunks_.begin() + current_ + 1;
  for (const Chunk& chunk : std::span(first, count)) {
    if (chunk.entry.number != 0) dropped_numbers_.push_back(chunk.entry.number);
  }
  chunks_.erase(first, first + count);
}

void Text::InsertAfterCurrent(std::span<Chunk> chunks) {
  meter_.Spend(chunks_.size() - current_);
  chunks_.insert(chunks_.begin() + current_ + 1, std::move_iterator(chunks.begin()), std::move_iterator(chunks.end()));
}

// Joins a small chunk to its neighbour, and cuts up a large one.
void Text::ResizeCurrent() {
  if (current().size() < kMinChunkBytes && chunks_.size() > 1) {
    if (current_ + 1 == chunks_.size()) Retreat();
    std::pmr::string& joined = Edit(current());
    joined += BytesOf(chunks_[current_ + 1]);
    DropAfterCurrent(1);
  }
  if (current().size() <= 2 * ChunkBytesFor(size_)) return;
  meter_.Spend(current().size());
  std::pmr::vector<Chunk> pieces(&meter_);
  CutIntoChunks(BytesOf(current()), current().entry.start, ChunkBytesFor(size_),
                [&](ChunkEntry entry, std::string_view bytes) {
                  pieces.push_back({entry, std::pmr::string(bytes, &meter_)});
                });
  current().edited = std::move(pieces.front().edited);
  InsertAfterCurrent(std::span(pieces).subspan(1));
}

void Text::Splice(Span span, std::string_view head, std::span<Chunk> rest) {
  uint64_t added = head.size();
  for (const Chunk& chunk : rest) added += chunk.size();
  const uint64_t new_size = size_ - span.size() + added;
  if (new_size > size_) {
    CheckDocumentSize(new_size, meter_.txn().limits().memory.one_value());
    meter_.AllowFor(new_size - size_);
  }

  MoveTo(span.begin);
  meter_.Spend((current().size() + head.size()) / kBytesMovedPerStep);
  const size_t first = current_;
  const uint64_t within = span.begin - current_begin_;
  if (rest.empty() && within + span.size() <= current().size()) {
    Edit(current()).replace(within, span.size(), head);
  } else {
    const std::pmr::string tail(From(span.end - 1).substr(1), &meter_);
    const size_t last = current_;
    MoveTo(span.begin);
    Edit(current()).replace(within, std::string::npos, head);
    DropAfterCurrent(last - first);
    InsertAfterCurrent(rest);
    Edit(chunks_[first + rest.size()]) += tail;
  }
  size_ = new_size;

  if (!rest.empty()) {
    while (current_ < first + rest.size()) Advance();
    ResizeCurrent();
    while (current_ > first) Retreat();
  }
  ResizeCurrent();
}

Text::Excerpt Text::Take(Span span) {
  Excerpt excerpt{.head = std::pmr::string(From(span.begin).substr(0, span.size()), &meter_),
                  .rest = std::pmr::vector<Chunk>(&meter_)};
  while (current_begin_ + current().size() < span.end) {
    Advance();
    Chunk& copy = excerpt.rest.emplace_back(Chunk{current().entry});
    const bool is_last = current_begin_ + current().size() >= span.end;
    if (is_last || current().edited)
      copy.edited.emplace(BytesOf(current()).substr(0, span.end - current_begin_), &meter_);
    if (is_last) copy.entry.number = 0;  // The row may stay behind, for what follows the span.
  }
  return excerpt;
}

std::string Text::WriteChunks(ObjectId object) {
  Transaction& txn = meter_.txn();
  absl::flat_hash_set<uint64_t> unused(dropped_numbers_.begin(), dropped_numbers_.end());
  std::string payload;
  payload.reserve(payload_.size());
  for (Chunk& chunk : chunks_) {
    if (chunk.edited) {
      meter_.Spend(chunk.size());
      const uint64_t number = chunk.entry.number != 0 ? chunk.entry.number : ++last_number_;
      ScanState state = chunk.entry.start;
      chunk.entry = DescribeChunk(*chunk.edited, state);
      chunk.entry.number = number;
      txn.Put(NumberedRowKey(kChunkFamily, object, number), *chunk.edited);
      chunk.edited.reset();
    }
    unused.erase(chunk.entry.number);
    AppendChunkEntry(payload, chunk.entry);
  }
  for (const uint64_t number : unused) txn.Delete(NumberedRowKey(kChunkFamily, object, number));
  return payload;
}

}  // namespace scoria::json
