#pragma once

#include <span>
#include <string>
#include <string_view>

#include "encoding/hyperloglog.h"
#include "storage/types/string.h"

namespace scoria {

// A string that holds a sketch; see encoding/hyperloglog.h. A missing key is an empty sketch.
class HyperLogLog {
 public:
  // Throws WrongType if the key is no string. The other methods need `is_valid()`, and may throw hll::DamagedSketch.
  explicit HyperLogLog(Key key);

  Key& key() { return string_.key(); }
  bool is_valid() const { return is_dense() || hll::IsSparse(header_); }
  bool is_dense() const { return hll::IsDense(header_, string_.size()); }

  // Returns true if the key was created or a register rose. In a dense sketch, touches only those registers' chunks.
  bool Add(std::span<const std::string_view> elements);
  // Stores the estimate in the sketch, for the next call.
  uint64_t Count();

  std::string DescribeRuns() { return hll::DescribeRuns(Load()); }
  void MergeInto(hll::Registers& registers);
  // Takes on `registers`, of which none is below its own. The result is sparse only if it may be and it fits.
  void RaiseTo(const hll::Registers& registers, bool may_be_sparse);
  // Returns true if it was sparse.
  bool MakeDense();

 private:
  bool AddToDense(std::span<const std::string_view> elements);
  std::string Load();
  void Save(std::string sketch);
  size_t max_sparse_bytes() const { return string_.key().txn().limits().hll_sparse_max_bytes; }

  String string_;
  std::string header_;
};

}  // namespace scoria
