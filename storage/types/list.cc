#include "storage/types/list.h"

#include <algorithm>

#include "storage/types/listpack_size.h"

namespace scoria {
namespace {

Key ExpectingList(Key key) {
  key.Expect(ValueType::kList);
  return key;
}

}  // namespace

List::List(Key key) : key_(ExpectingList(std::move(key))), tree_(OpenTree()) {}

CountedTree List::OpenTree() const {
  return {key_.txn(), {Family::kListItems, key_.metadata().object}, key_.metadata().payload};
}

void List::ForEach(RankRange range, End from, absl::FunctionRef<void(std::string_view)> visit) const {
  tree_.Walk(range, from, [&](const CountedTree::Cursor& cursor) {
    visit(cursor.value());
    return true;
  });
}

void List::Search(std::string_view element, RankRange range, End from, absl::FunctionRef<bool(uint64_t)> visit) const {
  tree_.Walk(range, from,
             [&](const CountedTree::Cursor& cursor) { return cursor.value() != element || visit(cursor.rank()); });
}

void List::Push(End end, std::span<const std::string_view> elements) {
  for (const std::string_view element : elements) tree_.InsertAt(end == End::kFront ? 0 : size(), element);
  Save();
}

void List::Insert(uint64_t rank, std::string_view element) {
  tree_.InsertAt(rank, element);
  Save();
}

void List::Set(uint64_t rank, std::string_view element) {
  tree_.ReplaceAt(rank, element);
  Save();
}

void List::Erase(RankRange range) {
  if (range.count == size()) return KeepOnly({});
  MakeRoomFor(tree_.BytesToErase(range.first, range.count));
  tree_.EraseRange(range.first, range.count);
  Save();
}

void List::KeepOnly(RankRange range) {
  if (range.count == 0) {
    key_.Delete();
    tree_ = OpenTree();
    return;
  }
  if (IsCheaperToRebuild(range.count, size() - range.count)) {
    CountedTree kept(key_.txn(), {Family::kListItems}, {});
    ForEach(range, End::kFront, [&](std::string_view element) { kept.InsertAt(kept.size(), element); });
    tree_ = std::move(kept);
    return Save();
  }
  const RankRange after = RankRange::Between(range.end(), size());
  MakeRoomFor(tree_.BytesToErase(0, range.first) + tree_.BytesToErase(after.first, after.count));
  tree_.EraseRange(after.first, after.count);
  tree_.EraseRange(0, range.first);
  Save();
}

uint64_t List::Remove(std::string_view element, End from, uint64_t most) {
  uint64_t matches = 0;
  uint64_t lowest = size();
  uint64_t highest = 0;
  Search(element, all(), from, [&](uint64_t rank) {
    lowest = std::min(lowest, rank);
    highest = std::max(highest, rank);
    return ++matches < most;
  });
  if (matches == 0) return 0;

  MakeRoomFor(tree_.BytesToEraseAmong(RankRange::Between(lowest, highest + 1), matches));
  for (uint64_t left = matches; left > 0;) {
    RankRange run{lowest, 0};
    tree_.Walk(RankRange::Between(lowest, size()), End::kFront, [&](const CountedTree::Cursor& cursor) {
      if (cursor.value() == element) return ++run.count < left;
      run.first += run.count == 0;
      return run.count == 0;
    });
    tree_.EraseRange(run.first, run.count);
    lowest = run.first;
    left -= run.count;
  }
  Save();
  return matches;
}

// A positive setting is a number of elements; -1 to -5 are 4 KiB to 64 KiB.
bool List::FitsInListpack() const {
  const int64_t setting = key_.txn().limits().list_max_listpack_size;
  if (setting >= 0 && std::cmp_greater(size(), std::max<int64_t>(setting, 1))) return false;
  const uint64_t max_bytes = setting >= 0 ? 8192 : 2048 << -std::max<int64_t>(setting, -5);
  uint64_t bytes = kEmptyListpackBytes;
  tree_.Walk(all(), End::kFront, [&](const CountedTree::Cursor& cursor) {
    bytes += ListpackEntryBytes(cursor.value());
    return bytes <= max_bytes;
  });
  return bytes <= max_bytes;
}

void List::MakeRoomFor(uint64_t bytes) {
  if (key_.MakeRoomFor(bytes)) tree_ = OpenTree();
}

void List::Save() {
  if (tree_.empty()) return KeepOnly({});
  const std::string root = tree_.Root();
  Metadata metadata = key_.metadata();
  metadata.type = ValueType::kList;
  metadata.backing = tree_.object() == 0 ? Backing::kInline : Backing::kRows;
  metadata.object = tree_.object();
  metadata.size = size();
  metadata.payload = root;
  key_.Store(metadata);
}

}  // namespace scoria
