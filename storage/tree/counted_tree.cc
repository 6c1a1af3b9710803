#include "storage/tree/counted_tree.h"

#include <cassert>

namespace scoria {
namespace {

constexpr uint64_t kElementsPerUnit = 8;

PlacedCell EndOf(std::string_view page) { return {{}, page.size(), page.size()}; }

PlacedCell CellOrEnd(std::string_view page, size_t offset) {
  return offset < page.size() ? CellAt(page, offset) : EndOf(page);
}

bool MayBeCutShort(std::string_view key) { return key.size() == kKeyPrefixBytes; }

}  // namespace

CountedTree::CountedTree(Transaction& txn, const TreeHome& home, std::string_view root) : txn_(&txn), home_(home) {
  if (root.empty()) return;
  ByteReader reader(root);
  header_ = ReadTreeHeader(reader);
  root_page_ = reader.rest();
}

std::string CountedTree::Root() const {
  std::string root;
  if (empty()) return root;
  root.reserve(sizeof header_ + root_page_.size());
  AppendTreeHeader(root, header_);
  root.append(root_page_);
  return root;
}

CountedTree::Cursor CountedTree::At(uint64_t rank) const {
  return rank < size() ? Cursor(*this, PathToRank(rank)) : Cursor(*this, size());
}

CountedTree::Cursor CountedTree::LowerBound(std::string_view key) const {
  const Path path = PathToKey(key);
  return path.leaf().cell.begin < path.leaf().page.bytes.size() ? Cursor(*this, path) : At(path.rank);
}

CountedTree::Cursor CountedTree::Find(std::string_view key) const {
  const Path path = PathToKey(key);
  return path.found ? Cursor(*this, path) : Cursor(*this, size());
}

void CountedTree::Walk(RankRange range, End from, absl::FunctionRef<bool(const Cursor&)> visit) const {
  assert(range.count == 0 || range.end() <= size());
  if (range.count == 0) return;
  Cursor cursor = At(range.Take(from, 1).first);
  for (uint64_t visited = 1; visit(cursor) && visited < range.count; ++visited) {
    if (visited % kElementsPerUnit == 0) txn_->Charge(1);
    from == End::kFront ? cursor.Next() : cursor.Previous();
  }
}

std::string CountedTree::RowKeyOf(uint64_t number) const {
  return PageRowKey(home_.family, home_.object, home_.tree, number);
}

CountedTree::Page CountedTree::Load(uint64_t number) const {
  Row row = txn_->Get(RowKeyOf(number));
  if (!row.exists()) throw CorruptData("a tree has lost a row");
  const std::string_view bytes = row.value();
  return {number, std::move(row), bytes};
}

CountedTree::Element CountedTree::ElementIn(const Cell& cell) const {
  if (!cell.is_long) return {.key = cell.key, .value = cell.value};
  Page stored = Load(ByteReader(cell.value).Varint());
  ByteReader reader(stored.bytes);
  return {.row = std::move(stored.row), .key = reader.Sized(), .value = reader.rest()};
}

// The true number of elements under the chosen child.
uint64_t CountedTree::CountUnder(const Step& branch) const {
  uint64_t count = ChildIn(branch.cell).count;
  if (branch.at_front && branch.cell.begin == 0) count += header_.front_drift;
  if (branch.at_back && branch.cell.end == branch.page.bytes.size()) count += header_.back_drift;
  return count;
}

CountedTree::Path CountedTree::PathFromRoot() const {
  txn_->Charge(1);
  Path path;
  path.steps.push_back({.page = {.bytes = root_page_}, .cell = CellOrEnd(root_page_, 0)});
  return path;
}

// Extends the path to the first cell of the chosen child.
void CountedTree::Descend(Path& path) const {
  const Step& branch = path.steps.back();
  Step step{.page = Load(ChildIn(branch.cell).number),
            .at_front = branch.at_front && branch.cell.begin == 0,
            .at_back = branch.at_back && branch.cell.end == branch.page.bytes.size()};
  step.cell = CellAt(step.page.bytes, 0);
  path.steps.push_back(std::move(step));
}

CountedTree::Path CountedTree::PathToRank(uint64_t rank) const {
  assert(rank <= size());
  return rank == size() ? PathToEnd() : PathToElement(rank);
}

CountedTree::Path CountedTree::PathToElement(uint64_t rank) const {
  Path path = PathFromRoot();
  for (int height = header_.height; height > 0; --height) {
    Step& branch = path.steps.back();
    while (branch.cell.end < branch.page.bytes.size()) {
      const uint64_t next_rank = path.leaf_rank + CountUnder(branch);
      if (rank < next_rank) break;
      path.leaf_rank = next_rank;
      branch.cell = CellAt(branch.page.bytes, branch.cell.end);
    }
    Descend(path);
  }
  Step& leaf = path.steps.back();
  path.rank = rank;
  for (uint64_t at = path.leaf_rank; at < rank; ++at) leaf.cell = CellAt(leaf.page.bytes, leaf.cell.end);
  return path;
}

CountedTree::Path CountedTree::PathToEnd() const {
  Path path = PathFromRoot();
  for (int height = header_.height; height > 0; --height) {
    Step& branch = path.steps.back();
    branch.cell = CellBefore(branch.page.bytes, branch.page.bytes.size());
    path.leaf_rank = size() - CountUnder(branch);
    Descend(path);
  }
  path.rank = size();
  path.steps.back().cell = EndOf(path.leaf().page.bytes);
  return path;
}

CountedTree::Path CountedTree::PathToKey(std::string_view key) const {
  Path path = PathFromRoot();
  for (int height = header_.height; height > 0; --height) {
    Step& branch = path.steps.back();
    while (branch.cell.end < branch.page.bytes.size()) {
      const PlacedCell next = CellAt(branch.page.bytes, branch.cell.end);
      if (BelongsBefore(key, ChildIn(next), height - 1)) break;
      path.leaf_rank += CountUnder(branch);
      branch.cell = next;
    }
    Descend(path);
  }
  Step& leaf = path.steps.back();
  for (path.rank = path.leaf_rank; leaf.cell.begin < leaf.page.bytes.size(); ++path.rank) {
    const int order = CompareWithElement(key, leaf.cell);
    path.found = order == 0;
    if (order <= 0) break;
    leaf.cell = CellOrEnd(leaf.page.bytes, leaf.cell.end);
  }
  return path;
}

int CountedTree::CompareWithElement(std::string_view key, const Cell& cell) const {
  if (cell.is_long && MayBeCutShort(cell.key) && key.starts_with(cell.key)) return key.compare(ElementIn(cell).key);
  return key.compare(cell.key);
}

// Where a separator is too short to decide, the child's first element does. So no branch owns a long key.
bool CountedTree::BelongsBefore(std::string_view key, const Child& child, int child_height) const {
  if (!MayBeCutShort(child.separator) || !key.starts_with(child.separator)) return key < child.separator;
  Page page = Load(child.number);
  for (; child_height > 0; --child_height) page = Load(ChildIn(CellAt(page.bytes, 0)).number);
  return CompareWithElement(key, CellAt(page.bytes, 0)) < 0;
}

CountedTree::Cursor::Cursor(const CountedTree& tree, const Path& path)
    : tree_(&tree), rank_(path.rank), leaf_(path.leaf().page), cell_(path.leaf().cell) {}

const CountedTree::Element& CountedTree::Cursor::element() const {
  assert(valid());
  if (!element_) element_ = tree_->ElementIn(cell_);
  return *element_;
}

void CountedTree::Cursor::MoveTo(size_t offset) {
  cell_ = CellAt(leaf_.bytes, offset);
  element_.reset();
}

void CountedTree::Cursor::Next() {
  assert(valid());
  ++rank_;
  earlier_offsets_.clear();
  if (cell_.end < leaf_.bytes.size()) MoveTo(cell_.end);
  else *this = tree_->At(rank_);
}

void CountedTree::Cursor::Previous() {
  assert(valid());
  --rank_;  // From zero it wraps around, to a rank that no element has.
  if (cell_.begin == 0) {
    *this = tree_->At(rank_);
    return;
  }
  if (earlier_offsets_.empty()) {
    for (size_t at = 0; at < cell_.begin; at = CellAt(leaf_.bytes, at).end) earlier_offsets_.push_back(at);
  }
  MoveTo(earlier_offsets_.back());
  earlier_offsets_.pop_back();
}

}  // namespace scoria
