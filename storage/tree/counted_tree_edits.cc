// Every edit splices the bytes of one leaf, and then repairs the path above it from the bottom up.
#include <cassert>
#include <utility>

#include "storage/tree/counted_tree.h"

namespace scoria {
namespace {

constexpr uint64_t kFewElements = 1024;

uint64_t ElementsUnder(std::string_view page, int height) {
  uint64_t count = 0;
  for (PlacedCell cell; cell.end < page.size();) {
    cell = CellAt(page, cell.end);
    count += height == 0 ? 1 : ChildIn(cell).count;
  }
  return count;
}

std::string WithChild(std::string_view branch, const PlacedCell& place, const Child& child) {
  std::string cell;
  AppendChild(cell, child);
  return SplicePage(branch, place.begin, place.end, cell);
}

std::string WithCountChanged(std::string_view branch, const PlacedCell& place, int64_t gained) {
  Child child = ChildIn(place);
  child.count += gained;
  return WithChild(branch, place, child);
}

// The separator of a branch's first child is never consulted, so it may be stale. Its parent has the true one.
std::string Concatenate(std::string_view left, std::string_view separator, std::string_view right, int height) {
  std::string joined(left);
  if (height == 0) return joined.append(right);
  const PlacedCell first = CellAt(right, 0);
  Child child = ChildIn(first);
  child.separator = separator;
  return joined.append(WithChild(right, first, child));
}

}  // namespace

bool CountedTree::Put(std::string_view key, std::string_view value) {
  const Path path = PathToKey(key);
  path.found ? Replace(path, key, value) : Insert(path, key, value);
  return !path.found;
}

bool CountedTree::Erase(std::string_view key) {
  const Path path = PathToKey(key);
  if (path.found) EraseInLeaf(path, 1);
  return path.found;
}

void CountedTree::InsertAt(uint64_t rank, std::string_view value) { Insert(PathToRank(rank), {}, value); }

void CountedTree::ReplaceAt(uint64_t rank, std::string_view value) {
  assert(rank < size());
  const Path path = PathToRank(rank);
  Replace(path, Cursor(*this, path).key(), value);
}

void CountedTree::EraseRange(uint64_t first, uint64_t count) {
  assert(first + count <= size());
  while (count > 0) count -= EraseInLeaf(PathToRank(first), count);
}

uint64_t CountedTree::BytesToErase(uint64_t first, uint64_t count) const {
  if (count <= kFewElements) return count * kBytesPerDeletion;
  uint64_t rows = 0;
  for (Cursor cursor = At(first); count > 0; --count, cursor.Next()) {
    rows += uint64_t{cursor.cell_.begin == 0} + cursor.cell_.is_long;
  }
  return rows * kBytesPerDeletion;
}

// At worst each element is in a leaf of its own, or every row of the range is rewritten.
uint64_t CountedTree::BytesToEraseAmong(RankRange range, uint64_t count) const {
  constexpr uint64_t kBytesPerRewrite = kPageBytes + 2 * kBytesPerDeletion;
  if (count <= kFewElements) return count * kBytesPerRewrite;
  return std::min(count, BytesToErase(range.first, range.count) / kBytesPerDeletion) * kBytesPerRewrite;
}

uint64_t CountedTree::NewNumber() {
  if (home_.object == 0) home_.object = txn_->NewObject();
  return ++header_.last_number;
}

// Encodes an element, and writes its row if it is long.
std::string CountedTree::NewCell(std::string_view key, std::string_view value) {
  std::string cell;
  if (key.size() + value.size() <= kShortElementBytes) {
    AppendCell(cell, {key, value});
    return cell;
  }
  const uint64_t number = NewNumber();
  std::string sized_key;
  AppendSized(sized_key, key);
  txn_->Put(Row(RowKeyOf(number), sized_key, value));
  std::string reference;
  AppendVarint(reference, number);
  AppendCell(cell, {.key = key.substr(0, kKeyPrefixBytes), .value = reference, .is_long = true});
  return cell;
}

void CountedTree::Release(const Cell& cell) {
  if (cell.is_long) txn_->Delete(RowKeyOf(ByteReader(cell.value).Varint()));
}

void CountedTree::Insert(const Path& path, std::string_view key, std::string_view value) {
  const Step& leaf = path.leaf();
  const Cut cut = path.rank == size() ? Cut::kBeforeLast : path.rank == 0 ? Cut::kAfterFirst : Cut::kMiddle;
  RewriteLeaf(path, SplicePage(leaf.page.bytes, leaf.cell.begin, leaf.cell.begin, NewCell(key, value)), 1, cut);
}

void CountedTree::Replace(const Path& path, std::string_view key, std::string_view value) {
  const Step& leaf = path.leaf();
  Release(leaf.cell);
  RewriteLeaf(path, SplicePage(leaf.page.bytes, leaf.cell.begin, leaf.cell.end, NewCell(key, value)), 0);
}

// Removes up to `most` elements from the chosen one on, and returns how many its leaf had.
uint64_t CountedTree::EraseInLeaf(const Path& path, uint64_t most) {
  const Step& leaf = path.leaf();
  size_t end = leaf.cell.begin;
  uint64_t erased = 0;
  do {
    const PlacedCell cell = CellAt(leaf.page.bytes, end);
    Release(cell);
    end = cell.end;
  } while (++erased < most && end < leaf.page.bytes.size());
  RewriteLeaf(path, SplicePage(leaf.page.bytes, leaf.cell.begin, end, {}), -static_cast<int64_t>(erased));
  return erased;
}

void CountedTree::Store(const Page& page, std::string bytes) {
  if (page.row) txn_->Put(page.row->key(), bytes);
  else root_page_ = std::move(bytes);
}

void CountedTree::RewriteLeaf(const Path& path, std::string leaf, int64_t gained, Cut cut) {
  const Step& step = path.leaf();
  const bool reshapes = NeedsReshaping(step, leaf.size());
  if (header_.height > 0 && !reshapes && (step.at_front || step.at_back || gained == 0)) {
    Store(step.page, std::move(leaf));
    (step.at_front ? header_.front_drift : header_.back_drift) += gained;
  } else if (reshapes) {
    // The drift of this leaf's own end lies along its path, which is about to be rewritten anyway.
    const bool front_settled = !step.at_front && SettleDrift(End::kFront);
    const bool back_settled = !step.at_back && SettleDrift(End::kBack);
    const std::optional<Path> fresh =
        front_settled || back_settled ? std::optional(PathToRank(path.leaf_rank)) : std::nullopt;
    const int64_t drift = std::exchange(header_.front_drift, 0) + std::exchange(header_.back_drift, 0);
    RewritePath(fresh ? *fresh : path, std::move(leaf), gained + drift, cut);
  } else {
    RewritePath(path, std::move(leaf), gained, cut);
  }
  header_.size += gained;
}

// A branch is reshaped only if the page below it was, and so only once the drift is settled.
void CountedTree::RewritePath(const Path& path, std::string leaf, int64_t gained, Cut cut) {
  std::string page = std::move(leaf);
  bool reshaping = true;
  for (int height = 0; height < header_.height; ++height) {
    const Step& step = path.steps[header_.height - height];
    const Step& parent = path.steps[header_.height - height - 1];
    reshaping = reshaping && NeedsReshaping(step, page.size());
    if (reshaping) {
      page = Reshape(parent, page, height, cut);
    } else {
      Store(step.page, std::move(page));
      page = WithCountChanged(parent.page.bytes, parent.cell, gained);
    }
  }
  root_page_ = std::move(page);
  if (reshaping) ReshapeRoot(cut);
}

// The pages at the two ends may be sparse, so that a queue drains them without touching their neighbours.
bool CountedTree::NeedsReshaping(const Step& step, size_t new_bytes) {
  return new_bytes == 0 || new_bytes > kPageBytes || (new_bytes < kSparsePageBytes && !step.at_front && !step.at_back);
}

// Removes, splits or merges the chosen child of `parent`, whose bytes are now `page`. Returns the parent's new bytes.
std::string CountedTree::Reshape(const Step& parent, std::string_view page, int height, Cut cut) {
  const Child child = ChildIn(parent.cell);
  const bool has_sibling = parent.cell.end - parent.cell.begin < parent.page.bytes.size();
  std::string cells;
  if (page.empty()) txn_->Delete(RowKeyOf(child.number));
  else if (page.size() < kSparsePageBytes && has_sibling) return MergeWithSibling(parent, page, height);
  else cells = StoreAsChildren(child, page, height, cut);
  return SplicePage(parent.page.bytes, parent.cell.begin, parent.cell.end, cells);
}

std::string CountedTree::MergeWithSibling(const Step& parent, std::string_view page, int height) {
  const std::string_view branch = parent.page.bytes;
  const bool is_left = parent.cell.begin == 0;
  const PlacedCell left = is_left ? parent.cell : CellBefore(branch, parent.cell.begin);
  const PlacedCell right = CellAt(branch, left.end);
  const Page sibling = Load(ChildIn(is_left ? right : left).number);
  const std::string joined = is_left ? Concatenate(page, right.key, sibling.bytes, height)
                                     : Concatenate(sibling.bytes, right.key, page, height);
  txn_->Delete(RowKeyOf(ChildIn(right).number));
  return SplicePage(branch, left.begin, right.end, StoreAsChildren(ChildIn(left), joined, height, Cut::kMiddle));
}

// Writes `page` in the place of `first`, and to a new page too if it is too large. Returns their cells for a branch.
std::string CountedTree::StoreAsChildren(Child first, std::string_view page, int height, Cut cut) {
  std::string cells;
  const auto store = [&](Child child, std::string_view bytes) {
    txn_->Put(RowKeyOf(child.number), bytes);
    child.count = ElementsUnder(bytes, height);
    AppendChild(cells, child);
  };
  if (page.size() <= kPageBytes) {
    store(first, page);
    return cells;
  }
  const size_t near = cut == Cut::kMiddle       ? page.size() / 2
                      : cut == Cut::kAfterFirst ? 1
                                                : CellBefore(page, page.size()).begin;
  const PlacedCell left = CellBefore(page, near);
  const PlacedCell right = CellAt(page, left.end);
  store(first, page.substr(0, left.end));
  store({.separator = height == 0 ? SeparatorBetween(left.key, right.key) : right.key, .number = NewNumber()},
        page.substr(left.end));
  return cells;
}

void CountedTree::ReshapeRoot(Cut cut) {
  if (root_page_.size() > kPageBytes) {
    root_page_ = StoreAsChildren({.number = NewNumber()}, root_page_, header_.height, cut);
    ++header_.height;
  }
  for (; header_.height > 0 && CellAt(root_page_, 0).end == root_page_.size(); --header_.height) {
    const uint64_t only_child = ChildIn(CellAt(root_page_, 0)).number;
    root_page_ = Load(only_child).bytes;
    txn_->Delete(RowKeyOf(only_child));
  }
}

// Returns false if there was none.
bool CountedTree::SettleDrift(End end) {
  int64_t& drift = end == End::kFront ? header_.front_drift : header_.back_drift;
  if (drift == 0) return false;
  const Path path = PathToRank(end == End::kFront ? 0 : size());
  for (int level = 0; level < header_.height; ++level) {
    const Step& branch = path.steps[level];
    Store(branch.page, WithCountChanged(branch.page.bytes, branch.cell, drift));
  }
  drift = 0;
  return true;
}

}  // namespace scoria
