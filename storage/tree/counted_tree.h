// A B+tree of small pages in which each branch counts the elements under each child, so that rank, index and count take
// O(log n). Pages are point reads: the hot tier serves them, and nothing ever walks over tombstones.
//
// A tree is used in one of two ways. Either its elements have distinct keys, in byte order, and are added with Put; or
// they have no keys, and are added with InsertAt. Everything that takes a rank works for both.
//
// The caller keeps the root, usually in its key's payload, and stores Root() and object() again after a change. A tree
// that fits in its root has no rows, and neither has one that has been emptied.
//
// A change within the first or the last leaf writes that leaf alone. The counts above it are left stale, and the root
// remembers by how much: the drift. Readers add it on their way down, and it is settled before any page splits or goes.
#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "encoding/tree_page.h"
#include "storage/engine/transaction.h"
#include "storage/tree/rank_range.h"

namespace scoria {

// About what a transaction spends to remember that a row with a short key is gone.
inline constexpr uint64_t kBytesPerDeletion = 128;

// Whether a new object for the elements that stay costs much less than removing the others one by one.
inline bool IsCheaperToRebuild(uint64_t kept, uint64_t removed) { return removed > 1024 + 8 * kept; }

// Where a tree's rows are: under PageRowKey(family, object, tree, 1 and up). Number 0 is free for the caller's use.
struct TreeHome {
  Family family;
  ObjectId object = 0;  // If zero, the tree makes a new object when it first needs a row.
  uint64_t tree = 0;    // Tells apart the trees that share a family and an object.
};

class CountedTree {
 public:
  class Cursor;

  // An empty `root` is an empty tree.
  CountedTree(Transaction& txn, const TreeHome& home, std::string_view root);

  std::string Root() const;
  ObjectId object() const { return home_.object; }
  uint64_t size() const { return header_.size; }
  bool empty() const { return size() == 0; }

  // Each gives a cursor that is not valid if there is no such element.
  Cursor At(uint64_t rank) const;
  Cursor LowerBound(std::string_view key) const;
  Cursor Find(std::string_view key) const;
  // How many keys are less than `key`.
  uint64_t CountBelow(std::string_view key) const { return PathToKey(key).rank; }
  // Visits elements that exist, from one end of their range, for as long as `visit` returns true.
  void Walk(RankRange range, End from, absl::FunctionRef<bool(const Cursor&)> visit) const;

  // Adds an element, or replaces its value. Returns true if the key is new.
  bool Put(std::string_view key, std::string_view value = {});
  // Adds an element whose key is greater than every other, without comparing any.
  void Append(std::string_view key, std::string_view value) { Insert(PathToRank(size()), key, value); }
  // Returns true if the key was there.
  bool Erase(std::string_view key);

  // Adds an element without a key. `rank` is at most size().
  void InsertAt(uint64_t rank, std::string_view value);
  // Changes the value of an element that exists.
  void ReplaceAt(uint64_t rank, std::string_view value);
  // Removes elements that exist, a leaf at a time. For a range that may be huge, first give BytesToErase to
  // Key::MakeRoomFor, and open the tree again if that moved the value.
  void EraseRange(uint64_t first, uint64_t count);
  // An upper estimate of what EraseRange would add to the transaction.
  uint64_t BytesToErase(uint64_t first, uint64_t count) const;
  // The same for erasing `count` elements that are scattered over `range`.
  uint64_t BytesToEraseAmong(RankRange range, uint64_t count) const;

 private:
  friend class CountedTreeBuilder;

  static constexpr size_t kPageBytes = 1024;
  static constexpr size_t kSparsePageBytes = kPageBytes / 4;
  static constexpr size_t kShortElementBytes = kPageBytes / 4;

  struct Page {
    uint64_t number = 0;     // Zero for the root.
    std::optional<Row> row;  // Keeps `bytes` alive, unless it is the root.
    std::string_view bytes;
  };

  // A page, and the cell that a search chose in it. At the end of a leaf, the cell is empty.
  struct Step {
    Page page;
    PlacedCell cell;
    bool at_front = true;  // The page is the first of its level.
    bool at_back = true;   // The page is the last of its level.
  };

  struct Path {
    absl::InlinedVector<Step, 5> steps;  // From the root to a leaf.
    uint64_t leaf_rank = 0;              // Of the leaf's first element.
    uint64_t rank = 0;                   // Of the chosen cell.
    bool found = false;                  // The chosen cell has the key that was sought.

    const Step& leaf() const { return steps.back(); }
  };

  struct Element {
    std::optional<Row> row;  // Keeps a long element alive.
    std::string_view key;
    std::string_view value;
  };

  // Where a page that has outgrown its size is cut. A tree that grows at one end leaves full pages behind it.
  enum class Cut { kMiddle, kAfterFirst, kBeforeLast };

  // ---- Reading: counted_tree.cc ----

  std::string RowKeyOf(uint64_t number) const;
  Page Load(uint64_t number) const;
  Element ElementIn(const Cell& cell) const;
  uint64_t CountUnder(const Step& branch) const;
  Path PathFromRoot() const;
  void Descend(Path& path) const;
  // `rank` may be size(), which leads to the end of the last leaf.
  Path PathToRank(uint64_t rank) const;
  Path PathToElement(uint64_t rank) const;
  Path PathToEnd() const;
  // Leads to the first key that is not less than `key`, or to the end of the leaf that `key` belongs in.
  Path PathToKey(std::string_view key) const;
  int CompareWithElement(std::string_view key, const Cell& cell) const;
  bool BelongsBefore(std::string_view key, const Child& child, int child_height) const;

  // ---- Writing: counted_tree_edits.cc ----

  uint64_t NewNumber();
  std::string NewCell(std::string_view key, std::string_view value);
  void Release(const Cell& cell);
  void Insert(const Path& path, std::string_view key, std::string_view value);
  void Replace(const Path& path, std::string_view key, std::string_view value);
  uint64_t EraseInLeaf(const Path& path, uint64_t most);
  void Store(const Page& page, std::string bytes);
  void RewriteLeaf(const Path& path, std::string leaf, int64_t gained, Cut cut = Cut::kMiddle);
  void RewritePath(const Path& path, std::string leaf, int64_t gained, Cut cut);
  static bool NeedsReshaping(const Step& step, size_t new_bytes);
  std::string Reshape(const Step& parent, std::string_view page, int height, Cut cut);
  std::string MergeWithSibling(const Step& parent, std::string_view page, int height);
  std::string StoreAsChildren(Child first, std::string_view page, int height, Cut cut);
  void ReshapeRoot(Cut cut);
  bool SettleDrift(End end);

  Transaction* txn_;
  TreeHome home_;
  TreeHeader header_;
  std::string root_page_;
};

// A place in a tree. It must not be used once the tree has changed or moved.
class CountedTree::Cursor {
 public:
  // False once it has passed either end.
  bool valid() const { return rank_ < tree_->size(); }
  // size() for a cursor that found nothing.
  uint64_t rank() const { return rank_; }
  // Both are valid until the cursor moves.
  std::string_view key() const { return cell_.key.size() < kKeyPrefixBytes ? cell_.key : element().key; }
  std::string_view value() const { return element().value; }

  // Both need a valid cursor.
  void Next();
  void Previous();

 private:
  friend class CountedTree;

  Cursor(const CountedTree& tree, uint64_t rank) : tree_(&tree), rank_(rank) {}
  Cursor(const CountedTree& tree, const Path& path);

  const Element& element() const;
  void MoveTo(size_t offset);

  const CountedTree* tree_;
  uint64_t rank_;
  Page leaf_;
  PlacedCell cell_;
  mutable std::optional<Element> element_;  // A long element is read only if it is asked for.
  std::vector<uint32_t> earlier_offsets_;   // Of the leaf's cells before this one, while moving backwards.
};

}  // namespace scoria
