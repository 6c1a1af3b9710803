#include "storage/tree/sorter.h"

#include <algorithm>

namespace scoria {
namespace {

// The sort key, ended so that it precedes every longer one, and then a number that breaks ties.
std::string DistinctKey(std::string_view sort_key, uint64_t number) {
  std::string key;
  key.reserve(sort_key.size() + 2 + sizeof number);
  for (const char byte : sort_key) {
    key.push_back(byte);
    if (byte == '\0') key.push_back('\1');
  }
  key.append(2, '\0');
  AppendU64(key, number);
  return key;
}

}  // namespace

void Sorter::Add(std::string_view sort_key, std::string_view value) {
  txn_.Charge(1);
  const auto& added = batch_.emplace_back(DistinctKey(sort_key, from_ == End::kFront ? size_ : ~size_), value);
  ++size_;
  batch_bytes_ += sizeof added + added.first.size() + added.second.size();
  if (batch_bytes_ > txn_.limits().memory.one_transaction() / 4) MoveBatchToTree();
}

void Sorter::MoveBatchToTree() {
  std::ranges::sort(batch_);
  for (const auto& [key, value] : batch_) tree_.Put(key, value);
  batch_.clear();
  batch_bytes_ = 0;
}

void Sorter::ForEach(uint64_t skip, uint64_t most, absl::FunctionRef<void(std::string_view)> visit) {
  const RankRange range = RankRange{0, size_}.Slice(from_, skip, most);
  if (tree_.empty()) {
    std::ranges::sort(batch_);
    for (uint64_t i = 0; i < range.count; ++i) visit(batch_[range.Slice(from_, i, 1).first].second);
    return;
  }
  MoveBatchToTree();
  tree_.Walk(range, from_, [&](const CountedTree::Cursor& cursor) {
    visit(cursor.value());
    return true;
  });
}

}  // namespace scoria
