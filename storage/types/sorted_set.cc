#include "storage/types/sorted_set.h"

#include <cassert>
#include <cmath>
#include <vector>

#include "base/random.h"
#include "encoding/score.h"
#include "storage/types/sorted_set_builder.h"

namespace scoria {
namespace {

ScoredMember Decode(const MemberEntry& entry) { return {entry.member, DecodeScore(entry.value)}; }

ScoredMember Decode(const CountedTree::Cursor& cursor) { return ScoredMember::InOrder(cursor.key(), cursor.value()); }

auto Decoding(SortedSet::Visitor visit) {
  return [visit](const MemberEntry& entry) { visit(Decode(entry)); };
}

bool Precedes(const ScoredMember& a, const ScoredMember& b) {
  return a.score != b.score ? a.score < b.score : a.member < b.member;
}

bool PackedOrder(const MemberEntry& a, const MemberEntry& b) { return Precedes(Decode(a), Decode(b)); }

void AddTo(CountedTree& order, const ScoredMember& entry) {
  order.Put(OrderKey(entry.score, entry.member), OrderValue(entry.score));
}

}  // namespace

ScoredMember ScoredMember::InOrder(std::string_view key, std::string_view value) {
  const double score = DecodeScore(key);
  return {key.substr(kScoreBytes), score == 0 && value == kNegativeZero ? -0.0 : score};
}

CountedTree SortedSet::OpenOrder() const {
  const Metadata& metadata = scores_.key().metadata();
  return {txn(), {Family::kZsetScores, metadata.object}, metadata.payload};
}

void SortedSet::SaveOrder(const CountedTree& order) {
  assert(order.size() == size());
  if (order.empty()) return;
  const std::string root = order.Root();
  Metadata metadata = key().metadata();
  metadata.payload = root;
  key().StoreQuietly(metadata);  // The member map has announced the change, if there was one.
}

std::optional<double> SortedSet::Score(std::string_view member) const {
  const std::optional<RowSlice> found = scores_.Find(member);
  return found ? std::optional(DecodeScore(found->bytes)) : std::nullopt;
}

uint64_t SortedSet::Rank(const ScoredMember& entry) const {
  if (!is_packed()) return OpenOrder().CountBelow(OrderKey(entry.score, entry.member));
  uint64_t rank = 0;
  scores_.ForEach([&](const MemberEntry& other) { rank += Precedes(Decode(other), entry); });
  return rank;
}

RankRange SortedSet::Between(const ScoreBound& min, const ScoreBound& max) const {
  return RankRange::Between(CountUpTo(min.score, !min.inclusive), CountUpTo(max.score, max.inclusive));
}

RankRange SortedSet::Between(const MemberBound& min, const MemberBound& max) const {
  using enum MemberBound::Kind;
  return RankRange::Between(CountUpTo(min, min.kind == kExclusive), CountUpTo(max, max.kind == kInclusive));
}

uint64_t SortedSet::CountUpTo(double score, bool inclusive) const {
  if (inclusive && score == INFINITY) return size();
  return Rank({.score = inclusive ? std::nextafter(score, INFINITY) : score});
}

uint64_t SortedSet::CountUpTo(const MemberBound& bound, bool inclusive) const {
  if (bound.kind == MemberBound::Kind::kLowest || size() == 0) return 0;
  if (bound.kind == MemberBound::Kind::kHighest) return size();
  const std::string limit = std::string(bound.member).append(inclusive ? 1 : 0, '\0');
  std::string storage;
  const double score = At(0, storage).score;
  if (score == At(size() - 1, storage).score) return Rank({limit, score});
  uint64_t low = 0;
  for (uint64_t high = size(); low < high;) {
    const uint64_t middle = low + (high - low) / 2;
    if (At(middle, storage).member < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

ScoredMember SortedSet::At(uint64_t rank, std::string& storage) const {
  ScoredMember found{};
  ForEach({rank, 1}, End::kFront, [&](const ScoredMember& entry) { found = {storage = entry.member, entry.score}; });
  return found;
}

void SortedSet::ForEach(RankRange range, End from, Visitor visit) const {
  Walk(range, from, [&](const ScoredMember& entry) {
    visit(entry);
    return true;
  });
}

// Either way it walks its own copy of the key's row, which lets Erase remove members from the map meanwhile.
void SortedSet::Walk(RankRange range, End from, absl::FunctionRef<bool(const ScoredMember&)> visit) const {
  if (!is_packed()) {
    return OpenOrder().Walk(range, from, [&](const CountedTree::Cursor& cursor) { return visit(Decode(cursor)); });
  }
  const Row row = scores_.key().row();
  std::vector<MemberEntry> entries;
  entries.reserve(size());
  scores_.ForEach([&](const MemberEntry& entry) { entries.push_back(entry); });
  for (uint64_t i = 0; i < range.count; ++i) {
    if (!visit(Decode(entries[range.Slice(from, i, 1).first]))) return;
  }
}

uint64_t SortedSet::Scan(uint64_t cursor, uint64_t count, Visitor visit) const {
  return scores_.Scan(cursor, count, Decoding(visit));
}

void SortedSet::SampleWithRepeats(uint64_t count, Visitor visit) const {
  if (is_packed()) return scores_.SampleWithRepeats(count, Decoding(visit));
  for (const CountedTree order = OpenOrder(); count > 0; --count) visit(Decode(order.At(RandomBelow(size()))));
}

void SortedSet::SampleDistinct(uint64_t count, Visitor visit) const { scores_.SampleDistinct(count, Decoding(visit)); }

void SortedSet::Expect(uint64_t count) {
  expected_size_ = count;
  if (!txn().limits().sorted_set.Allow(count, 0)) Unpack();
}

void SortedSet::Unpack() {
  if (!is_packed() || size() == 0) return;
  const SortedSet packed(key());
  scores_.SetBacking(Backing::kRows);
  CountedTree order = OpenOrder();
  packed.ForEach(all(), End::kFront, [&](const ScoredMember& entry) { AddTo(order, entry); });
  SaveOrder(order);
}

void SortedSet::Put(const ScoredMember& entry, std::optional<double> previous, NegativeZero zero) {
  assert(!std::isnan(entry.score));
  const uint64_t coming_size = std::max(size() + 1, expected_size_);
  if (is_packed() && (previous || txn().limits().sorted_set.Allow(coming_size, entry.member.size()))) {
    const std::string score = EncodeScore(zero == NegativeZero::kKept ? entry.score : WithoutNegativeZero(entry.score));
    scores_.Put(
        {entry.member, score}, [](uint64_t) { return Backing::kInline; }, PackedOrder);
    return;
  }
  Unpack();
  scores_.Put({entry.member, EncodeScore(entry.score)}, [](uint64_t) { return Backing::kRows; });
  CountedTree order = OpenOrder();
  if (previous) order.Erase(OrderKey(*previous, entry.member));
  AddTo(order, entry);
  SaveOrder(order);
}

bool SortedSet::Erase(std::string_view member) {
  if (is_packed()) return scores_.Erase(member);
  const std::optional<double> score = Score(member);
  if (!score) return false;
  CountedTree order = OpenOrder();
  order.Erase(OrderKey(*score, member));
  scores_.Erase(member);
  SaveOrder(order);
  scores_.ShedTombstones();
  return true;
}

void SortedSet::Erase(RankRange range) {
  if (range.count == 0) return;
  if (range.count == size()) return key().Delete();
  if (!is_packed() && IsCheaperToRebuild(size() - range.count, range.count)) return RebuildWithout(range);
  if (!is_packed() && range.count > 1) {
    uint64_t bytes = OpenOrder().BytesToErase(range.first, range.count);
    ForEach(range, End::kFront, [&](const ScoredMember& entry) { bytes += kBytesPerDeletion + entry.member.size(); });
    key().MakeRoomFor(bytes);
  }
  ForEach(range, End::kFront, [&](const ScoredMember& entry) { scores_.Erase(entry.member); });
  if (is_packed()) return;
  CountedTree order = OpenOrder();
  order.EraseRange(range.first, range.count);
  SaveOrder(order);
  scores_.ShedTombstones();
}

void SortedSet::RebuildWithout(RankRange range) {
  SortedSetBuilder members(txn());
  for (const RankRange part : {RankRange{0, range.first}, RankRange::Between(range.end(), size())}) {
    ForEach(part, End::kFront, [&](const ScoredMember& entry) { members.Add(entry); });
  }
  Key kept = members.BuildLarge();  // A set never goes back to being small.
  kept.SetDeadline(key().metadata().deadline_ms);
  key().TakeFrom(kept);
}

}  // namespace scoria
