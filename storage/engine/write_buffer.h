#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "storage/rocks/row.h"

namespace scoria {

// A transaction's writes: the latest version of each row, with one savepoint to go back to.
class WriteBuffer {
 public:
  WriteBuffer();
  WriteBuffer(const WriteBuffer&) = delete;
  ~WriteBuffer();

  void Put(Row row);

  // The results of these two are valid until the next change.
  const Row* Find(const HashedKey& key) const;
  const Row* FirstAtOrAfter(std::string_view row_key);

  // Replaces the savepoint.
  void Mark();
  void RollBack();
  void Clear();

  // Removes and returns those of the rows first written since the savepoint that `select` picks.
  std::vector<Row> Extract(absl::FunctionRef<bool(const Row&)> select);

  std::span<Row> rows() { return rows_; }
  size_t bytes() const { return bytes_; }

 private:
  class ByHash;
  class InOrder;
  static constexpr size_t kMaxUnindexedRows = 16;

  void IndexByHash();

  absl::InlinedVector<Row, 8> rows_;
  // Two indexes of positions. Most transactions are too small to need the first, and read no range to need the second.
  std::unique_ptr<ByHash> by_hash_;
  std::unique_ptr<InOrder> in_order_;
  size_t bytes_ = 0;
  size_t marked_rows_ = 0;
  std::vector<std::pair<uint32_t, Row>> replaced_;  // What positions from before the mark held at the mark.
  std::vector<bool> is_replaced_;
};

}  // namespace scoria
