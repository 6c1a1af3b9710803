#include "storage/engine/write_buffer.h"

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_set.h>

namespace scoria {

struct ByRowKey {
  using is_transparent = void;

  std::string_view KeyOf(uint32_t position) const { return buffer->rows()[position].key(); }
  static std::string_view KeyOf(std::string_view row_key) { return row_key; }

  template <typename A, typename B>
  bool operator()(const A& a, const B& b) const {
    return KeyOf(a) < KeyOf(b);
  }

  WriteBuffer* buffer;
};

// Both the hash and the equality of a set of positions.
struct ByRowHash {
  using is_transparent = void;

  HashedKey KeyOf(uint32_t position) const { return buffer->rows()[position].hashed_key(); }
  static HashedKey KeyOf(const HashedKey& key) { return key; }

  size_t operator()(const auto& a) const { return KeyOf(a).hash; }
  bool operator()(const auto& a, const auto& b) const { return KeyOf(a) == KeyOf(b); }

  WriteBuffer* buffer;
};

class WriteBuffer::ByHash : public absl::flat_hash_set<uint32_t, ByRowHash, ByRowHash> {
 public:
  explicit ByHash(WriteBuffer* buffer) : flat_hash_set(4 * kMaxUnindexedRows, ByRowHash{buffer}, ByRowHash{buffer}) {}
};

class WriteBuffer::InOrder : public absl::btree_set<uint32_t, ByRowKey> {
 public:
  explicit InOrder(WriteBuffer* buffer) : btree_set(ByRowKey{buffer}) {}
};

WriteBuffer::WriteBuffer() = default;
WriteBuffer::~WriteBuffer() = default;

void WriteBuffer::Put(Row row) {
  bytes_ += row.footprint();
  if (const Row* const previous = Find(row.hashed_key())) {
    const uint32_t position = previous - rows_.data();
    bytes_ -= previous->footprint();
    if (position < marked_rows_ && !is_replaced_[position]) {
      is_replaced_[position] = true;
      replaced_.emplace_back(position, *previous);
    }
    rows_[position] = std::move(row);
    return;
  }
  const auto position = static_cast<uint32_t>(rows_.size());
  rows_.push_back(std::move(row));
  if (in_order_) in_order_->insert(position);
  if (by_hash_) by_hash_->insert(position);
  else IndexByHash();
}

const Row* WriteBuffer::Find(const HashedKey& key) const {
  if (by_hash_) {
    const auto position = by_hash_->find(key);
    return position == by_hash_->end() ? nullptr : &rows_[*position];
  }
  for (const Row& row : rows_) {
    if (row.hashed_key() == key) return &row;
  }
  return nullptr;
}

const Row* WriteBuffer::FirstAtOrAfter(std::string_view row_key) {
  if (rows_.empty()) return nullptr;
  if (!in_order_) {
    in_order_ = std::make_unique<InOrder>(this);
    for (uint32_t position = 0; position < rows_.size(); ++position) in_order_->insert(position);
  }
  const auto position = in_order_->lower_bound(row_key);
  return position == in_order_->end() ? nullptr : &rows_[*position];
}

void WriteBuffer::Mark() {
  for (const auto& [position, row] : replaced_) is_replaced_[position] = false;
  replaced_.clear();
  marked_rows_ = rows_.size();
  is_replaced_.resize(marked_rows_);
}

void WriteBuffer::RollBack() {
  for (; rows_.size() > marked_rows_; rows_.pop_back()) {
    bytes_ -= rows_.back().footprint();
    if (by_hash_) by_hash_->erase(rows_.back().hashed_key());
    if (in_order_) in_order_->erase(rows_.back().key());
  }
  for (const auto& [position, row] : replaced_) {
    bytes_ += row.footprint() - rows_[position].footprint();
    rows_[position] = row;
  }
}

void WriteBuffer::Clear() {
  by_hash_.reset();
  in_order_.reset();
  rows_.clear();
  bytes_ = 0;
  Mark();
}

std::vector<Row> WriteBuffer::Extract(absl::FunctionRef<bool(const Row&)> select) {
  std::vector<Row> extracted;
  size_t kept = marked_rows_;
  for (size_t position = marked_rows_; position < rows_.size(); ++position) {
    Row row = std::move(rows_[position]);
    if (select(row)) {
      bytes_ -= row.footprint();
      extracted.push_back(std::move(row));
    } else {
      rows_[kept++] = std::move(row);
    }
  }
  rows_.erase(rows_.begin() + kept, rows_.end());
  if (extracted.empty()) return extracted;
  in_order_.reset();
  by_hash_.reset();
  IndexByHash();
  return extracted;
}

void WriteBuffer::IndexByHash() {
  if (rows_.size() <= kMaxUnindexedRows) return;
  by_hash_ = std::make_unique<ByHash>(this);
  for (uint32_t position = 0; position < rows_.size(); ++position) by_hash_->insert(position);
}

}  // namespace scoria
