// Making a whole sorted set at once. Adding members one by one would rewrite a path of pages for each. Here they are
// sorted first, and every row is written once.
#pragma once

#include "storage/tree/sorter.h"
#include "storage/types/sorted_set.h"

namespace scoria {

class SortedSetBuilder {
 public:
  explicit SortedSetBuilder(Transaction& txn) : txn_(txn), by_score_(txn) {}

  // The member has not been added before.
  void Add(const ScoredMember& entry);
  uint64_t size() const { return by_score_.size(); }
  // In the set's order, for a result that is not to be stored.
  void ForEach(SortedSet::Visitor visit);

  // Each returns a scratch key. The first packs a set that is small enough.
  Key Build(NegativeZero zero = NegativeZero::kDropped);
  Key BuildLarge();

 private:
  Transaction& txn_;
  Sorter by_score_;
  size_t longest_member_ = 0;
};

// Brings together the scores of members that may come more than once.
class ScoresByMember {
 public:
  explicit ScoresByMember(Transaction& txn) : txn_(txn), by_member_(txn) {}

  void Add(const ScoredMember& entry);
  // Adds each member to `result` once. `combine` gets its scores in the order in which they came.
  void AddAllTo(SortedSetBuilder& result, absl::FunctionRef<double(double so_far, double next)> combine);

 private:
  Transaction& txn_;
  Sorter by_member_;
};

}  // namespace scoria
