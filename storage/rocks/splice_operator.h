#pragma once

#include <rocksdb/merge_operator.h>

#include <memory>

namespace scoria {

// Lets RocksDB store a splice as a merge, and apply it in reads, flushes and compactions.
std::shared_ptr<rocksdb::MergeOperator> NewSpliceOperator();

// How many it has applied on this thread so far.
uint64_t SplicesAppliedByThisThread();

}  // namespace scoria
