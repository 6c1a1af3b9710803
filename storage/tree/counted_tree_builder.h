#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "storage/tree/counted_tree.h"

namespace scoria {

// Makes a tree from elements that come in order. It writes each page once, full, and reads none.
class CountedTreeBuilder {
 public:
  CountedTreeBuilder(Transaction& txn, const TreeHome& home) : tree_(txn, home, {}) {}

  // The key is greater than every one before it, or they are all empty.
  void Append(std::string_view key, std::string_view value);
  CountedTree Finish();

 private:
  struct OpenPage {
    std::string bytes;
    std::string separator;
    uint64_t count = 0;
  };

  void AddCell(size_t height, std::string_view cell, std::string_view separator, uint64_t count);
  void ClosePage(size_t height);

  CountedTree tree_;
  std::vector<OpenPage> levels_{1};  // The last page of each, from the leaves up.
  std::string last_key_;
};

}  // namespace scoria
