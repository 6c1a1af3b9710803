#pragma once

#include <span>
#include <string_view>

#include "storage/types/member_map.h"

namespace scoria {

// A member map whose values are empty. While it is packed and holds only integers, they are in numeric order.
class Set {
 public:
  // The member is valid during the call. The visitor must not change the set.
  using Visitor = absl::FunctionRef<void(std::string_view member)>;

  // Throws WrongType. A missing key is an empty set.
  explicit Set(Key key) : members_(std::move(key), ValueType::kSet, Family::kSetMembers) {}

  Key& key() { return members_.key(); }
  const MemberMap& members() const { return members_; }
  uint64_t size() const { return members_.size(); }

  bool Contains(std::string_view member) const { return members_.Find(member).has_value(); }
  // Returns true if the member is new.
  bool Add(std::string_view member) { return AddAll({&member, 1}) > 0; }
  // Returns how many are new. As in Redis, too long a list makes the set large even if it is mostly repeats.
  uint64_t AddAll(std::span<const std::string_view> members);
  // Fills an empty set with the members that `produce` gives to its argument, none of them twice.
  void Fill(absl::FunctionRef<void(Visitor add)> produce);
  bool Erase(std::string_view member);

  // As MemberMap's.
  void ForEach(Visitor visit) const;
  uint64_t Scan(uint64_t cursor, uint64_t count, Visitor visit) const;
  void SampleWithRepeats(uint64_t count, Visitor visit) const;
  void SampleDistinct(uint64_t count, Visitor visit) const;

 private:
  void AddAsRows(std::span<const std::string_view> members);
  Backing BackingForBatch(std::string_view first_member, uint64_t batch) const;
  Backing BackingWith(std::string_view new_member, Backing present) const;

  MemberMap members_;
};

}  // namespace scoria
