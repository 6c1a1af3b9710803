#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <string_view>

#include "storage/tree/counted_tree.h"

namespace scoria {

class Disk;

struct TreeTotals {
  uint64_t elements = 0;
  uint64_t rows = 0;
};

using ElementVisitor = absl::FunctionRef<void(std::string_view key, std::string_view value)>;

// Visits the elements of a counted tree in order, trusting none of its counts, separators or numbers. Throws
// CorruptData at the first that is wrong.
TreeTotals CheckTree(const Disk& disk, const TreeHome& home, std::string_view root, ElementVisitor visit);

}  // namespace scoria
