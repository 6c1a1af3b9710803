#include "storage/types/set_algebra.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <deque>
#include <queue>
#include <vector>

#include "storage/engine/row_cursor.h"

namespace scoria {
namespace {

// Roughly how many rows can be walked in the time of one point read.
constexpr uint64_t kRowsPerLookup = 8;

bool IsPacked(const Set& set) { return set.members().is_packed(); }

// Walks a large set in the order that all large sets share.
class LargeSetCursor : public RowCursor {
 public:
  explicit LargeSetCursor(const Set& set) : RowCursor(set.members().key().txn(), set.members().AllRows()) {}

  std::string_view position() const { return key().substr(kRowPrefixBytes); }
  std::string_view member() const { return DecodeMemberRowKey(key()).member; }
};

// Says whether a set has the members of `driver`, which are asked about in the driver's order.
class Probe {
 public:
  Probe(const Set& set, const Set& driver) : set_(set) {
    if (!IsPacked(set) && !IsPacked(driver) && set.size() / kRowsPerLookup <= driver.size()) merged_.emplace(set);
  }

  bool Has(std::string_view member, std::string_view position) {
    if (!merged_) return set_.Contains(member);
    while (merged_->valid() && merged_->position() < position) merged_->Next();
    return merged_->valid() && merged_->position() == position;
  }

 private:
  const Set& set_;
  std::optional<LargeSetCursor> merged_;
};

enum class Keep { kInAll, kInNone };

// Passes on the members of `driver` that are in all, or in none, of the other sets.
void Filter(const Set& driver, std::span<const Set> sets, Keep keep, MemberSink sink) {
  if (driver.size() == 0) return;
  std::deque<Probe> probes;
  for (const Set& set : sets) {
    if (&set != &driver && set.size() > 0) probes.emplace_back(set, driver);
  }
  bool wanted = true;
  const auto offer = [&](std::string_view member, std::string_view position) {
    const auto agrees = [&](Probe& probe) { return probe.Has(member, position) == (keep == Keep::kInAll); };
    if (wanted && std::ranges::all_of(probes, agrees)) wanted = sink(member);
  };
  if (IsPacked(driver)) return driver.ForEach([&](std::string_view member) { offer(member, {}); });
  for (LargeSetCursor row(driver); wanted && row.valid(); row.Next()) offer(row.member(), row.position());
}

void UnionOfLargeSets(std::span<const Set> sets, MemberSink sink) {
  const auto is_later = [](const LargeSetCursor* a, const LargeSetCursor* b) { return a->position() > b->position(); };
  std::priority_queue<LargeSetCursor*, std::vector<LargeSetCursor*>, decltype(is_later)> heads;
  std::deque<LargeSetCursor> cursors;
  absl::flat_hash_set<ObjectId> opened;  // A key may be named many times.
  for (const Set& set : sets) {
    if (IsPacked(set) || !opened.insert(set.members().key().metadata().object).second) continue;
    if (cursors.emplace_back(set).valid()) heads.push(&cursors.back());
  }
  while (!heads.empty()) {
    LargeSetCursor* const first = heads.top();
    heads.pop();
    const bool comes_again = !heads.empty() && heads.top()->position() == first->position();
    if (!comes_again && !sink(first->member())) return;
    first->Next();
    if (first->valid()) heads.push(first);
  }
}

}  // namespace

void Union(std::span<const Set> sets, MemberSink sink) {
  absl::flat_hash_set<std::string_view> packed;  // Views into rows that the sets hold anyway.
  bool wanted = true;
  for (const Set& set : sets) {
    if (!IsPacked(set)) continue;
    set.ForEach([&](std::string_view member) {
      if (wanted && packed.insert(member).second) wanted = sink(member);
    });
  }
  if (wanted) UnionOfLargeSets(sets, [&](std::string_view member) { return packed.contains(member) || sink(member); });
}

void Intersection(std::span<const Set> sets, MemberSink sink) {
  Filter(*std::ranges::min_element(sets, {}, &Set::size), sets, Keep::kInAll, sink);
}

void Difference(std::span<const Set> sets, MemberSink sink) { Filter(sets.front(), sets, Keep::kInNone, sink); }

}  // namespace scoria
