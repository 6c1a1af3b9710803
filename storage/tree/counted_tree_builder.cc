#include "storage/tree/counted_tree_builder.h"

namespace scoria {

void CountedTreeBuilder::Append(std::string_view key, std::string_view value) {
  const std::string cell = tree_.NewCell(key, value);
  const std::string_view stored_key = CellAt(cell, 0).key;
  AddCell(0, cell, SeparatorBetween(last_key_, stored_key), 1);
  last_key_ = stored_key;
  ++tree_.header_.size;
}

CountedTree CountedTreeBuilder::Finish() {
  for (size_t height = 0; height + 1 < levels_.size(); ++height) ClosePage(height);
  tree_.header_.height = levels_.size() - 1;
  tree_.root_page_ = std::move(levels_.back().bytes);
  return std::move(tree_);
}

void CountedTreeBuilder::AddCell(size_t height, std::string_view cell, std::string_view separator, uint64_t count) {
  if (height == levels_.size()) levels_.emplace_back();
  if (levels_[height].bytes.size() + cell.size() > CountedTree::kPageBytes) ClosePage(height);
  OpenPage& page = levels_[height];
  if (page.bytes.empty()) page.separator = separator;
  page.bytes += cell;
  page.count += count;
}

void CountedTreeBuilder::ClosePage(size_t height) {
  const OpenPage page = std::exchange(levels_[height], {});
  const Child child{.separator = page.separator, .count = page.count, .number = tree_.NewNumber()};
  tree_.txn_->Put(tree_.RowKeyOf(child.number), page.bytes);
  std::string cell;
  AppendChild(cell, child);
  AddCell(height + 1, cell, child.separator, child.count);
}

}  // namespace scoria
