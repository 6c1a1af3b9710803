#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "storage/tree/counted_tree.h"

namespace scoria {

// Puts any number of values in order, in bounded memory. Each batch that fills its share is sorted and stored as a run,
// and the runs are merged as they are read. A run is a tree that no key names, and so garbage once the transaction
// ends.
class Sorter {
 public:
  using Visitor = absl::FunctionRef<void(std::string_view sort_key, std::string_view value)>;

  // The values come out from the lowest sort key, or from the highest. Equal ones stay in the order they were added.
  explicit Sorter(Transaction& txn, End from = End::kFront) : txn_(txn), from_(from) {}
  Sorter(const Sorter&) = delete;
  ~Sorter() { txn_.Release(batch_bytes()); }

  void Add(std::string_view sort_key, std::string_view value);
  uint64_t size() const { return size_; }

  // Visits at most `most` values, after skipping the first `skip`.
  void ForEach(Visitor visit, uint64_t skip = 0, uint64_t most = UINT64_MAX);

 private:
  // Most comparisons end at the prefix, and so touch no other memory.
  struct Entry {
    uint64_t prefix;
    uint32_t offset;  // In `bytes_`, of `sort_key:sized value`.
    uint32_t length;
  };

  size_t batch_bytes() const { return bytes_.size() + batch_.size() * sizeof(Entry); }
  std::string_view BytesOf(const Entry& entry) const { return {bytes_.data() + entry.offset, entry.length}; }
  int Compare(std::string_view a, std::string_view b) const;
  void SortBatch();
  void StoreBatch();
  void MergeRuns(RankRange wanted, Visitor visit) const;

  Transaction& txn_;
  End from_;
  uint64_t size_ = 0;
  std::string bytes_;
  std::vector<Entry> batch_;
  bool is_sorted_ = true;
  std::vector<CountedTree> runs_;
};

}  // namespace scoria
