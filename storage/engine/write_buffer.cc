#include "storage/engine/write_buffer.h"

#include <absl/container/btree_set.h>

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

class WriteBuffer::Index : public absl::btree_set<uint32_t, ByRowKey> {
 public:
  explicit Index(WriteBuffer* buffer) : btree_set(ByRowKey{buffer}) {}
};

WriteBuffer::WriteBuffer() = default;
WriteBuffer::~WriteBuffer() = default;

void WriteBuffer::Put(Row row) {
  bytes_ += row.footprint();
  if (const Row* const previous = Find(row.key())) {
    const uint32_t position = previous - rows_.data();
    bytes_ -= previous->footprint();
    if (position < marked_rows_ && !is_replaced_[position]) {
      is_replaced_[position] = true;
      replaced_.emplace_back(position, *previous);
    }
    rows_[position] = std::move(row);
    return;
  }
  rows_.push_back(std::move(row));
  if (index_) index_->insert(static_cast<uint32_t>(rows_.size() - 1));
  else if (rows_.size() > kMaxUnindexedRows) BuildIndex();
}

const Row* WriteBuffer::Find(std::string_view row_key) const {
  if (index_) {
    const auto position = index_->find(row_key);
    return position == index_->end() ? nullptr : &rows_[*position];
  }
  for (const Row& row : rows_) {
    if (row.key() == row_key) return &row;
  }
  return nullptr;
}

const Row* WriteBuffer::FirstAtOrAfter(std::string_view row_key) {
  if (rows_.empty()) return nullptr;
  if (!index_) BuildIndex();
  const auto position = index_->lower_bound(row_key);
  return position == index_->end() ? nullptr : &rows_[*position];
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
    if (index_) index_->erase(rows_.back().key());
  }
  for (const auto& [position, row] : replaced_) {
    bytes_ += row.footprint() - rows_[position].footprint();
    rows_[position] = row;
  }
}

void WriteBuffer::Clear() {
  index_.reset();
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
  if (index_ && !extracted.empty()) BuildIndex();
  return extracted;
}

void WriteBuffer::BuildIndex() {
  index_ = std::make_unique<Index>(this);
  for (uint32_t position = 0; position < rows_.size(); ++position) index_->insert(position);
}

}  // namespace scoria
