// A member map whose values are scores. A small one is packed in order of score, and that is all there is to it. A
// large one has each member in a second place: a counted tree of order keys, whose root is the key's payload.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "storage/tree/counted_tree.h"
#include "storage/types/member_map.h"

namespace scoria {

struct ScoredMember {
  // From an element of the tree of order keys.
  static ScoredMember InOrder(std::string_view key, std::string_view value);

  std::string_view member;
  double score;
};

struct ScoreBound {
  double score;
  bool inclusive = true;
};

struct MemberBound {
  enum class Kind { kLowest, kHighest, kInclusive, kExclusive };
  Kind kind;
  std::string_view member;
};

// What becomes of a score of -0 in a packed set. Redis turns it into 0, unless it loads the set packed already.
enum class NegativeZero { kDropped, kKept };

class SortedSet {
 public:
  // The entry is valid during the call. The visitor must not change the set.
  using Visitor = absl::FunctionRef<void(const ScoredMember&)>;

  // Throws WrongType. A missing key is an empty set.
  explicit SortedSet(Key key) : scores_(std::move(key), ValueType::kSortedSet, Family::kZsetMembers) {}

  Key& key() { return scores_.key(); }
  uint64_t size() const { return scores_.size(); }
  RankRange all() const { return {0, size()}; }
  bool is_packed() const { return scores_.is_packed(); }

  std::optional<double> Score(std::string_view member) const;
  // How many members come before this one.
  uint64_t Rank(const ScoredMember& entry) const;
  RankRange Between(const ScoreBound& min, const ScoreBound& max) const;
  // Means something only if the members are in byte order, as they are when all have one score.
  RankRange Between(const MemberBound& min, const MemberBound& max) const;

  // `range` must be within the set. Walk goes on for as long as `visit` returns true.
  void ForEach(RankRange range, End from, Visitor visit) const;
  void Walk(RankRange range, End from, absl::FunctionRef<bool(const ScoredMember&)> visit) const;
  // As MemberMap's.
  uint64_t Scan(uint64_t cursor, uint64_t count, Visitor visit) const;
  void SampleWithRepeats(uint64_t count, Visitor visit) const;
  void SampleDistinct(uint64_t count, Visitor visit) const;

  // Says that `count` members are coming. If they are too many to pack, the set is unpacked at once, as in Redis.
  void Expect(uint64_t count);
  // `previous` is what Score gives for the member. The new score is not NaN, which has no place in the order.
  void Put(const ScoredMember& entry, std::optional<double> previous, NegativeZero zero = NegativeZero::kDropped);
  // Returns true if the member was there. The key goes with its last member.
  bool Erase(std::string_view member);
  void Erase(RankRange range);

 private:
  Transaction& txn() const { return scores_.key().txn(); }
  CountedTree OpenOrder() const;
  void SaveOrder(const CountedTree& order);
  void Unpack();
  void RebuildWithout(RankRange range);
  uint64_t CountUpTo(double score, bool inclusive) const;
  uint64_t CountUpTo(const MemberBound& bound, bool inclusive) const;
  ScoredMember At(uint64_t rank, std::string& storage) const;

  MemberMap scores_;
  uint64_t expected_size_ = 0;
};

}  // namespace scoria
