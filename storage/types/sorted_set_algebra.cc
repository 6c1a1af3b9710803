#include "storage/types/sorted_set_algebra.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "encoding/score.h"

namespace scoria {
namespace {

constexpr uint64_t kMembersBetweenChecks = 256;

MemberMap OpenMembers(Key key) {
  const bool plain = key.metadata().type == ValueType::kSet;
  return {std::move(key), plain ? ValueType::kSet : ValueType::kSortedSet,
          plain ? Family::kSetMembers : Family::kZsetMembers};
}

double ScoreIn(std::string_view value) { return value.empty() ? 1 : DecodeScore(value); }
double ZeroIfNan(double score) { return std::isnan(score) ? 0 : score; }

double Weighted(const ScoredInput& input, double score, Aggregate aggregate) {
  return aggregate == Aggregate::kCount ? input.weight : input.weight * score;
}

// `score` may be NaN, which no minimum or maximum takes up.
double Combine(double so_far, double score, Aggregate aggregate) {
  if (aggregate == Aggregate::kMin) return score < so_far ? score : so_far;
  if (aggregate == Aggregate::kMax) return score > so_far ? score : so_far;
  return ZeroIfNan(so_far + score);
}

// An intersection is quickest from its smallest input. A union takes the same order, in which Redis rounds its sums.
void SmallestFirst(std::vector<ScoredInput>& inputs) { std::ranges::stable_sort(inputs, {}, &ScoredInput::size); }

std::span<const ScoredInput> AllButFirst(const std::vector<ScoredInput>& inputs) {
  return std::span(inputs).subspan(1);
}

}  // namespace

ScoredInput::ScoredInput(Key key) : members_(OpenMembers(std::move(key))) {}

std::optional<double> ScoredInput::Score(std::string_view member) const {
  const std::optional<RowSlice> found = members_.Find(member);
  return found ? std::optional(ScoreIn(found->bytes)) : std::nullopt;
}

uint64_t ScoredInput::Scan(uint64_t cursor, uint64_t count, SortedSet::Visitor visit) const {
  return members_.Scan(cursor, count, [&](const MemberEntry& entry) { visit({entry.member, ScoreIn(entry.value)}); });
}

void Unite(Transaction& txn, std::vector<ScoredInput> inputs, Aggregate aggregate, SortedSetBuilder& result) {
  SmallestFirst(inputs);
  ScoresByMember scores(txn);
  for (const ScoredInput& input : inputs) {
    input.ForEach([&](const ScoredMember& entry) {
      scores.Add({entry.member, ZeroIfNan(Weighted(input, entry.score, aggregate))});
    });
  }
  scores.AddAllTo(result, [&](double so_far, double next) { return Combine(so_far, next, aggregate); });
}

void Intersect(std::vector<ScoredInput> inputs, Aggregate aggregate, SortedSetBuilder& result) {
  SmallestFirst(inputs);
  inputs.front().ForEach([&](const ScoredMember& entry) {
    double so_far = ZeroIfNan(Weighted(inputs.front(), entry.score, aggregate));
    for (const ScoredInput& other : AllButFirst(inputs)) {
      const std::optional<double> score = other.Score(entry.member);
      if (!score) return;
      so_far = Combine(so_far, Weighted(other, *score, aggregate), aggregate);
    }
    result.Add({entry.member, so_far});
  });
}

void Subtract(const std::vector<ScoredInput>& inputs, SortedSetBuilder& result) {
  inputs.front().ForEach([&](const ScoredMember& entry) {
    const auto has_it = [&](const ScoredInput& other) { return other.Score(entry.member).has_value(); };
    if (std::ranges::none_of(AllButFirst(inputs), has_it)) result.Add(entry);
  });
}

uint64_t CountCommon(std::vector<ScoredInput> inputs, uint64_t limit) {
  SmallestFirst(inputs);
  uint64_t common = 0;
  uint64_t cursor = 0;
  do {
    cursor = inputs.front().Scan(cursor, kMembersBetweenChecks, [&](const ScoredMember& entry) {
      const auto has_it = [&](const ScoredInput& other) { return other.Score(entry.member).has_value(); };
      common += common < limit && std::ranges::all_of(AllButFirst(inputs), has_it);
    });
  } while (cursor != 0 && common < limit);
  return common;
}

}  // namespace scoria
