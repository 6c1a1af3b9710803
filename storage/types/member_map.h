// The map from members to values that hashes, sets and sorted sets share.
//
// A small map is packed into its key's payload, in Redis's order. A large one has a row for each member, in
// the order of a keyed hash: a cursor is then just a hash value, two maps merge in constant memory, and a random pick
// is a seek. A map never goes back to being small.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "encoding/packed_members.h"
#include "storage/engine/key.h"

namespace scoria {

class MemberMap {
 public:
  class Filler;

  // The entry is valid during the call. The visitor must not change the map.
  using Visitor = absl::FunctionRef<void(const MemberEntry&)>;

  // Throws WrongType. A missing key is an empty map.
  MemberMap(Key key, ValueType type, Family family);

  Key& key() { return key_; }
  const Key& key() const { return key_; }
  uint64_t size() const { return key_.metadata().size; }
  bool is_packed() const { return key_.metadata().backing != Backing::kRows; }

  std::optional<RowSlice> Find(std::string_view member) const;

  // Returns true if the member is new. The other two matter only while the map is packed: `backing_for` chooses its
  // backing from the size that it will have, and `order`, if there is one, keeps it sorted.
  bool Put(const MemberEntry& entry, absl::FunctionRef<Backing(uint64_t size)> backing_for,
           MemberOrder order = nullptr);
  // Returns true if the member was there. The key goes with its last member.
  bool Erase(std::string_view member);
  // Call it after Erase, once the rest of the value is in step: `metadata().object` may change. A walk steps over the
  // tombstone of each member that has gone, so a map that has lost many more than it has moves to a new object.
  void ShedTombstones();

  // Gives a packed map that is not empty another backing, which changes no entry.
  void SetBacking(Backing backing);

  // The rows of a map that is not packed. Past kRowPrefixBytes, a member has the same row key in every map.
  RowRange AllRows() const { return RowsStartingWith(RowPrefix(family_, key_.metadata().object)); }

  void ForEach(Visitor visit) const;
  // Visits about `count` entries from `cursor` on, or all of a packed map. Returns the next cursor, or 0 at the end.
  // It may visit none, where many members have been removed.
  uint64_t Scan(uint64_t cursor, uint64_t count, Visitor visit) const;

  // Visits `count` entries of a map that is not empty, each picked afresh.
  void SampleWithRepeats(uint64_t count, Visitor visit) const;
  // Visits `count` different entries, or all if there are no more than that.
  void SampleDistinct(uint64_t count, Visitor visit) const;

 private:
  std::string RowKeyOf(ObjectId object, std::string_view member) const;
  void Unpack(Metadata& metadata);
  bool IsCheapToCopy() const;

  Key key_;
  ValueType type_;
  Family family_;
};

// Adds many members to a map that is empty or not packed, without looking for them first. The key changes once, at the
// end, and the map is not packed afterwards.
class MemberMap::Filler {
 public:
  explicit Filler(MemberMap& map);

  ObjectId object() const { return metadata_.object; }
  // The member is not in the map, and has not been added before.
  void Add(const MemberEntry& entry);
  void Finish(std::string_view payload = {});

 private:
  MemberMap& map_;
  Metadata metadata_;
};

}  // namespace scoria
