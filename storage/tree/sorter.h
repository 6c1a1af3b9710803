#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "storage/tree/counted_tree.h"

namespace scoria {

// Puts any number of values in order, in bounded memory. A few are sorted in memory; more go to a tree that no key
// names, whose rows are garbage once the transaction ends.
class Sorter {
 public:
  // The values come out from the lowest sort key, or from the highest. Equal ones stay in the order they were added.
  Sorter(Transaction& txn, End from) : txn_(txn), from_(from), tree_(txn, {Family::kZsetScores}, {}) {}

  void Add(std::string_view sort_key, std::string_view value);
  uint64_t size() const { return size_; }

  // Visits at most `most` values, after skipping the first `skip`.
  void ForEach(uint64_t skip, uint64_t most, absl::FunctionRef<void(std::string_view value)> visit);

 private:
  void MoveBatchToTree();

  Transaction& txn_;
  End from_;
  uint64_t size_ = 0;
  std::vector<std::pair<std::string, std::string>> batch_;
  uint64_t batch_bytes_ = 0;
  CountedTree tree_;
};

}  // namespace scoria
