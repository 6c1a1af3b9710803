// Unions, intersections and differences of sorted sets. None takes memory in proportion to its inputs: a union sorts
// its members, and the others walk one input and look its members up in the rest.
#pragma once

#include <optional>
#include <vector>

#include "storage/types/sorted_set_builder.h"

namespace scoria {

enum class Aggregate { kSum, kMin, kMax, kCount };

// A sorted set, or a plain set whose members all score 1.
class ScoredInput {
 public:
  // Throws WrongType.
  explicit ScoredInput(Key key);

  uint64_t size() const { return members_.size(); }
  std::optional<double> Score(std::string_view member) const;
  // As MemberMap's.
  uint64_t Scan(uint64_t cursor, uint64_t count, SortedSet::Visitor visit) const;
  void ForEach(SortedSet::Visitor visit) const { Scan(0, UINT64_MAX, visit); }

  double weight = 1;

 private:
  MemberMap members_;
};

// Each needs at least one input, and adds to an empty `result`.
void Unite(Transaction& txn, std::vector<ScoredInput> inputs, Aggregate aggregate, SortedSetBuilder& result);
void Intersect(std::vector<ScoredInput> inputs, Aggregate aggregate, SortedSetBuilder& result);
void Subtract(const std::vector<ScoredInput>& inputs, SortedSetBuilder& result);

// The size of the intersection, or `limit` if that is less.
uint64_t CountCommon(std::vector<ScoredInput> inputs, uint64_t limit);

}  // namespace scoria
