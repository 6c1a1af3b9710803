#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "storage/row.h"

namespace scoria {

// A transaction's writes: the latest version of each row, with one savepoint to go back to.
class WriteBuffer {
 public:
  WriteBuffer();
  WriteBuffer(const WriteBuffer&) = delete;
  ~WriteBuffer();

  void Put(Row row);

  // The results of these two are valid until the next change.
  const Row* Find(std::string_view row_key) const;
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
  class Index;
  static constexpr size_t kMaxUnindexedRows = 8;

  void BuildIndex();

  absl::InlinedVector<Row, kMaxUnindexedRows> rows_;
  std::unique_ptr<Index> index_;  // Positions in key order. Most transactions are too small to need it.
  size_t bytes_ = 0;
  size_t marked_rows_ = 0;
  std::vector<std::pair<uint32_t, Row>> replaced_;  // What positions from before the mark held at the mark.
  std::vector<bool> is_replaced_;
};

}  // namespace scoria
