#include "storage/types/sorted_set_builder.h"

#include "encoding/score.h"
#include "storage/tree/counted_tree_builder.h"

namespace scoria {

void SortedSetBuilder::Add(const ScoredMember& entry) {
  by_score_.Add(OrderKey(entry.score, entry.member), OrderValue(entry.score));
  longest_member_ = std::max(longest_member_, entry.member.size());
}

void SortedSetBuilder::ForEach(SortedSet::Visitor visit) {
  by_score_.ForEach([&](std::string_view key, std::string_view value) { visit(ScoredMember::InOrder(key, value)); });
}

Key SortedSetBuilder::Build(NegativeZero zero) {
  if (size() > 0 && !txn_.limits().sorted_set.Allow(size(), longest_member_)) return BuildLarge();
  SortedSet set(Key::Scratch(txn_));
  ForEach([&](const ScoredMember& entry) { set.Put(entry, std::nullopt, zero); });
  return set.key();
}

Key SortedSetBuilder::BuildLarge() {
  MemberMap scores(Key::Scratch(txn_), ValueType::kSortedSet, Family::kZsetMembers);
  MemberMap::Filler members(scores);
  CountedTreeBuilder order(txn_, {Family::kZsetScores, members.object()});
  by_score_.ForEach([&](std::string_view key, std::string_view value) {
    const ScoredMember entry = ScoredMember::InOrder(key, value);
    members.Add({entry.member, EncodeScore(entry.score)});
    order.Append(key, value);
  });
  members.Finish(order.Finish().Root());
  return scores.key();
}

// The hash comes first because members tend to start alike, and the sorter is quickest when keys do not.
void ScoresByMember::Add(const ScoredMember& entry) {
  std::string key;
  AppendU64(key, txn_.HashOfMember(entry.member));
  by_member_.Add(key.append(entry.member), EncodeScore(entry.score));
}

void ScoresByMember::AddAllTo(SortedSetBuilder& result, absl::FunctionRef<double(double, double)> combine) {
  std::string current;
  double so_far = 0;
  const auto pass_on = [&] {
    if (!current.empty()) result.Add({std::string_view(current).substr(sizeof(uint64_t)), so_far});
  };
  by_member_.ForEach([&](std::string_view key, std::string_view score) {
    if (key == current) {
      so_far = combine(so_far, DecodeScore(score));
      return;
    }
    pass_on();
    current = key;
    so_far = DecodeScore(score);
  });
  pass_on();
}

}  // namespace scoria
