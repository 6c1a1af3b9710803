#include "storage/types/set.h"

#include <algorithm>
#include <utility>

#include "base/numbers.h"

namespace scoria {
namespace {

// Canonical integers compare without being parsed: by sign, then by length, then by digits.
bool IsSmallerInteger(const MemberEntry& a, const MemberEntry& b) {
  const bool negative = a.member.starts_with('-');
  if (negative != b.member.starts_with('-')) return negative;
  const std::pair a_digits(a.member.size(), a.member);
  const std::pair b_digits(b.member.size(), b.member);
  return negative ? b_digits < a_digits : a_digits < b_digits;
}

auto MembersTo(Set::Visitor visit) {
  return [visit](const MemberEntry& entry) { visit(entry.member); };
}

}  // namespace

uint64_t Set::AddAll(std::span<const std::string_view> members) {
  if (members.empty()) return 0;
  const uint64_t old_size = size();
  Backing backing = BackingForBatch(members.front(), members.size());
  if (old_size > 0) members_.SetBacking(backing);
  if (backing == Backing::kRows) {
    AddAsRows(members);
    return size() - old_size;
  }
  for (const std::string_view member : members) {
    if (Contains(member)) continue;
    backing = BackingWith(member, backing);
    const MemberOrder order = backing == Backing::kInlineIntegers ? IsSmallerInteger : nullptr;
    members_.Put(
        {member, {}}, [&](uint64_t) { return backing; }, order);
  }
  return size() - old_size;
}

// Sorting finds the repeats, and puts the rows in the order in which they are quickest to read and to write.
void Set::AddAsRows(std::span<const std::string_view> members) {
  Transaction& txn = key().txn();
  txn.Charge(members.size());
  absl::InlinedVector<std::pair<uint64_t, std::string_view>, 4> by_hash;
  by_hash.reserve(members.size());
  for (const std::string_view member : members) by_hash.emplace_back(txn.HashOfMember(member), member);
  std::ranges::sort(by_hash);
  by_hash.erase(std::unique(by_hash.begin(), by_hash.end()), by_hash.end());

  MemberMap::Filler rows(members_);
  for (const auto& [hash, member] : by_hash) {
    if (size() == 0 || !Contains(member)) rows.Add({member, {}});
  }
  rows.Finish();
}

void Set::Fill(absl::FunctionRef<void(Visitor)> produce) {
  std::optional<MemberMap::Filler> rows;
  produce([&](std::string_view member) {
    if (rows) return rows->Add({member, {}});
    Add(member);
    if (!members_.is_packed()) rows.emplace(members_);
  });
  if (rows) rows->Finish();
}

Backing Set::BackingForBatch(std::string_view first_member, uint64_t batch) const {
  const Limits& limits = members_.key().txn().limits();
  const bool fits_as_integers = std::cmp_less_equal(batch, limits.set_max_intset_entries);
  const bool fits_packed = limits.set.Allow(batch, 0);
  if (size() == 0 && fits_as_integers && ParseInt64(first_member)) return Backing::kInlineIntegers;
  const Backing present = members_.key().metadata().backing;
  return (present == Backing::kInlineIntegers ? fits_as_integers : fits_packed) ? present : Backing::kRows;
}

Backing Set::BackingWith(std::string_view new_member, Backing present) const {
  if (present == Backing::kRows) return present;
  const Limits& limits = members_.key().txn().limits();
  size_t longest = new_member.size();
  if (present == Backing::kInlineIntegers) {
    if (ParseInt64(new_member)) return std::cmp_less(size(), limits.set_max_intset_entries) ? present : Backing::kRows;
    ForEach([&](std::string_view member) { longest = std::max(longest, member.size()); });
  }
  return limits.set.Allow(size() + 1, longest) ? Backing::kInline : Backing::kRows;
}

bool Set::Erase(std::string_view member) {
  if (!members_.Erase(member)) return false;
  members_.ShedTombstones();
  return true;
}

void Set::ForEach(Visitor visit) const { members_.ForEach(MembersTo(visit)); }

uint64_t Set::Scan(uint64_t cursor, uint64_t count, Visitor visit) const {
  return members_.Scan(cursor, count, MembersTo(visit));
}

void Set::SampleWithRepeats(uint64_t count, Visitor visit) const {
  members_.SampleWithRepeats(count, MembersTo(visit));
}
void Set::SampleDistinct(uint64_t count, Visitor visit) const { members_.SampleDistinct(count, MembersTo(visit)); }

}  // namespace scoria
