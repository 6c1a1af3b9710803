#include "storage/types/sorted_set_builder.h"

#include "encoding/score.h"
#include "storage/tree/counted_tree_builder.h"

namespace scoria {
namespace {

// Sorts members as their rows are sorted. That is also quick, since members tend to start alike and hashes do not.
void AddByHash(Sorter& sorter, const Transaction& txn, const ScoredMember& entry) {
  std::string key;
  AppendU64(key, txn.HashOfMember(entry.member));
  sorter.Add(key.append(entry.member), EncodeScore(entry.score));
}

std::string_view MemberIn(std::string_view hashed) { return hashed.substr(sizeof(uint64_t)); }

}  // namespace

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

// Rows that come in order cost the committer far less, and every other writer waits for the committer.
Key SortedSetBuilder::BuildLarge() {
  MemberMap scores(Key::Scratch(txn_), ValueType::kSortedSet, Family::kZsetMembers);
  MemberMap::Filler members(scores);
  CountedTreeBuilder order(txn_, {Family::kZsetScores, members.object()});
  Sorter by_hash(txn_);
  by_score_.ForEach([&](std::string_view key, std::string_view value) {
    AddByHash(by_hash, txn_, ScoredMember::InOrder(key, value));
    order.Append(key, value);
  });
  by_hash.ForEach([&](std::string_view key, std::string_view score) { members.Add({MemberIn(key), score}); });
  members.Finish(order.Finish().Root());
  return scores.key();
}

void ScoresByMember::Add(const ScoredMember& entry) { AddByHash(by_member_, txn_, entry); }

void ScoresByMember::AddAllTo(SortedSetBuilder& result, absl::FunctionRef<double(double, double)> combine) {
  std::string current;
  double so_far = 0;
  const auto pass_on = [&] {
    if (!current.empty()) result.Add({MemberIn(current), so_far});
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
