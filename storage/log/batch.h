// From the rows that transactions wrote to those that a log takes, and back.
//
// Where a large row has changed a little, the log takes a splice. It is found by comparing the row with its *base*, the
// version before the group, so no data type knows of it.
#pragma once

#include <absl/functional/function_ref.h>

#include <span>
#include <vector>

#include "storage/rocks/row.h"

namespace scoria {

// The last whole version of each row and any splices after it, in key order, which a memtable takes fastest.
std::vector<const Row*> LatestInKeyOrder(std::span<const Row> rows);

// Whether the base of this row is worth keeping.
bool MayBeSpliced(const Row& row);

// The ways to write one group.
struct Batch {
  // `bases` are in any order, and need not be there for every row. This refers to `rows`, which must outlive it.
  Batch(std::span<const Row> rows, std::span<const Row> bases);
  Batch(const Batch&) = delete;

  std::vector<const Row*> whole;       // As from LatestInKeyOrder.
  std::vector<const Row*> for_record;  // The same, with a splice wherever there is one.
  std::vector<const Row*> for_disk;    // Whole again now and then, so that no read has many splices to apply.

 private:
  std::vector<Row> splices_;
};

// Gives `emit` a whole version of each of the rows, which are as from LatestInKeyOrder. `stored` reads the base of one
// that has only splices. Throws CorruptData if that is not what they were made from.
void ResolveSplices(std::span<const Row* const> rows, absl::FunctionRef<Row(std::string_view row_key)> stored,
                    absl::FunctionRef<void(Row)> emit);

}  // namespace scoria
