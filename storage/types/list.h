#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "storage/engine/key.h"
#include "storage/tree/counted_tree.h"

namespace scoria {

// A counted tree of elements without keys, whose root is the key's payload.
class List {
 public:
  // Throws WrongType. A missing key is an empty list.
  explicit List(Key key);

  Key& key() { return key_; }
  uint64_t size() const { return tree_.size(); }
  RankRange all() const { return {0, size()}; }

  // Every rank and range below must be within the list, and no visitor may change it.

  void ForEach(RankRange range, End from, absl::FunctionRef<void(std::string_view)> visit) const;
  // Visits the rank of each element that equals `element`, for as long as `visit` returns true.
  void Search(std::string_view element, RankRange range, End from, absl::FunctionRef<bool(uint64_t)> visit) const;

  void Push(End end, std::span<const std::string_view> elements);
  void Push(End end, std::string_view element) { Push(end, {&element, 1}); }
  // `rank` may be size().
  void Insert(uint64_t rank, std::string_view element);
  void Set(uint64_t rank, std::string_view element);

  // The key goes with the last element.
  void Erase(RankRange range);
  void KeepOnly(RankRange range);
  // Removes up to `most` elements that equal `element`, the nearest to one end first, and returns how many.
  uint64_t Remove(std::string_view element, End from, uint64_t most);

  // Whether Redis would keep these elements in one listpack.
  bool FitsInListpack() const;

 private:
  CountedTree OpenTree() const;
  void MakeRoomFor(uint64_t bytes);
  void Save();

  Key key_;
  CountedTree tree_;
};

}  // namespace scoria
