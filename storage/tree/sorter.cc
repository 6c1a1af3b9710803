#include "storage/tree/sorter.h"

#include <algorithm>
#include <array>
#include <queue>

#include "storage/tree/counted_tree_builder.h"

namespace scoria {
namespace {

uint64_t PrefixOf(std::string_view sort_key) {
  std::array<char, sizeof(uint64_t)> padded{};
  sort_key.copy(padded.data(), padded.size());
  return ByteReader({padded.data(), padded.size()}).U64();
}

void VisitEntry(std::string_view bytes, Sorter::Visitor visit) {
  ByteReader reader(bytes);
  const std::string_view sort_key = reader.Sized();
  visit(sort_key, reader.rest());
}

}  // namespace

void Sorter::Add(std::string_view sort_key, std::string_view value) {
  const size_t offset = bytes_.size();
  AppendSized(bytes_, sort_key);
  bytes_ += value;
  batch_.push_back({.prefix = from_ == End::kFront ? PrefixOf(sort_key) : ~PrefixOf(sort_key),
                    .offset = static_cast<uint32_t>(offset),
                    .length = static_cast<uint32_t>(bytes_.size() - offset)});
  is_sorted_ = false;
  ++size_;
  txn_.Hold(batch_.back().length + sizeof(Entry));
  txn_.Charge(1);
  if (batch_bytes() > txn_.limits().memory.one_sort()) StoreBatch();
}

void Sorter::ForEach(Visitor visit, uint64_t skip, uint64_t most) {
  const RankRange wanted = RankRange{0, size_}.Slice(End::kFront, skip, most);
  if (runs_.empty()) {
    SortBatch();
    for (uint64_t i = wanted.first; i < wanted.end(); ++i) VisitEntry(BytesOf(batch_[i]), visit);
    return;
  }
  if (!batch_.empty()) StoreBatch();
  MergeRuns(wanted, visit);
}

int Sorter::Compare(std::string_view a, std::string_view b) const {
  if (from_ == End::kBack) std::swap(a, b);
  return ByteReader(a).Sized().compare(ByteReader(b).Sized());
}

void Sorter::SortBatch() {
  if (std::exchange(is_sorted_, true)) return;
  std::ranges::sort(batch_, [this](const Entry& a, const Entry& b) {
    if (a.prefix != b.prefix) return a.prefix < b.prefix;
    const int order = Compare(BytesOf(a), BytesOf(b));
    return order != 0 ? order < 0 : a.offset < b.offset;
  });
}

void Sorter::StoreBatch() {
  SortBatch();
  CountedTreeBuilder run(txn_, {Family::kZsetScores});
  for (const Entry& entry : batch_) run.Append({}, BytesOf(entry));
  runs_.push_back(run.Finish());
  txn_.Release(batch_bytes());
  std::string().swap(bytes_);
  std::vector<Entry>().swap(batch_);
}

void Sorter::MergeRuns(RankRange wanted, Visitor visit) const {
  std::vector<CountedTree::Cursor> cursors;
  const auto is_later = [&](size_t a, size_t b) {
    const int order = Compare(cursors[a].value(), cursors[b].value());
    return order != 0 ? order > 0 : a > b;
  };
  std::priority_queue<size_t, std::vector<size_t>, decltype(is_later)> heads(is_later);
  for (const CountedTree& run : runs_) {
    cursors.push_back(run.At(0));
    heads.push(cursors.size() - 1);
  }
  for (uint64_t rank = 0; rank < wanted.end(); ++rank) {
    const size_t first = heads.top();
    heads.pop();
    if (rank >= wanted.first) VisitEntry(cursors[first].value(), visit);
    cursors[first].Next();
    if (cursors[first].valid()) heads.push(first);
  }
}

}  // namespace scoria
