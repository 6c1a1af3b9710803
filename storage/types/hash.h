// A hash is a member map whose values carry a deadline. A large one also lists the fields that have deadlines in a
// counted tree, whose root is its payload. encoding/hash_rows.h has both formats.
//
// Fields that are due are removed a batch at a time, by whoever opens the hash, and by the sweeper if nobody does.
// Those that a batch leaves are hidden, and the tree counts them, so the size is exact however many fall due at once.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "storage/types/member_map.h"

namespace scoria {

class CountedTree;

struct HashValue : RowSlice {
  int64_t deadline_ms = kNoDeadline;
};

class Hash {
 public:
  using Visitor = MemberMap::Visitor;
  using TimedVisitor = absl::FunctionRef<void(const MemberEntry&, int64_t deadline_ms)>;

  // Throws WrongType. A missing key is an empty hash.
  explicit Hash(Key key);

  Key& key() { return fields_.key(); }
  uint64_t size() const { return fields_.size() - hidden_; }
  // Whether there are due fields still to remove.
  bool has_backlog() const { return hidden_ > 0; }

  std::optional<HashValue> Get(std::string_view field) const;
  // Returns true if the field is new. The deadline replaces any that it had, and must not have passed.
  bool Set(std::string_view field, std::string_view value, int64_t deadline_ms = kNoDeadline);
  bool Erase(std::string_view field);
  // Call after setting `count` fields at once. As in Redis, too many make the hash large even if most were repeats.
  void NoteBatch(uint64_t count);
  // Redis changes the encoding of a small hash as soon as it is asked to set a deadline, even if it then sets none.
  void ExpectDeadlines();

  // See Transaction::Describe.
  void DescribeDeadline(std::span<const std::string_view> fields, int64_t deadline_ms) const;
  void DescribeField(std::string_view field, std::string_view value, int64_t deadline_ms) const;

  // As MemberMap's.
  void ForEach(Visitor visit) const;
  void ForEachWithDeadline(TimedVisitor visit) const;
  uint64_t Scan(uint64_t cursor, uint64_t count, Visitor visit) const;
  void SampleWithRepeats(uint64_t count, Visitor visit) const;
  void SampleDistinct(uint64_t count, Visitor visit) const;

 private:
  const Metadata& metadata() const { return fields_.key().metadata(); }
  Transaction& txn() const { return fields_.key().txn(); }
  bool IsDue(int64_t deadline_ms) const { return HasPassed(deadline_ms, txn().expiry_clock_ms()); }
  int64_t StoredDeadline(std::string_view field) const;
  Backing BackingFor(uint64_t size, const MemberEntry& entry, int64_t deadline_ms) const;
  bool VisitIfLive(const MemberEntry& stored, Visitor visit) const;

  CountedTree Deadlines() const;
  void StoreDeadlines(const CountedTree& deadlines);
  void StoreFirstDeadline(int64_t deadline_ms);
  void MoveDeadline(std::string_view field, int64_t from_ms, int64_t to_ms);
  void IndexDeadlines(std::string_view packed);

  void Expire();
  // Both append the fields that they remove, unless a huge hash goes all at once.
  void ExpirePacked(std::vector<std::string>& removed);
  void ExpireBatch(std::vector<std::string>& removed);

  MemberMap fields_;
  uint64_t hidden_ = 0;
};

}  // namespace scoria
