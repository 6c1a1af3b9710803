// How RocksDB is configured, and why. Several choices keep clear of bugs in 7.8.3; docs/architecture.md lists them.
#pragma once

#include <rocksdb/options.h>

#include <memory>

#include "encoding/row_key.h"
#include "storage/rocks/disk.h"

namespace scoria {

rocksdb::DBOptions DatabaseOptions(const DiskOptions& disk, std::shared_ptr<rocksdb::WriteBufferManager> memtables,
                                   const DiskBudget& space = {});
rocksdb::ColumnFamilyOptions FamilyOptions(Family family, const MemoryBudget& memory,
                                           const std::shared_ptr<rocksdb::Cache>& cache, const DiskBudget& space = {});
std::shared_ptr<rocksdb::Cache> NewBlockCache(const MemoryBudget& memory);

rocksdb::ReadOptions DiskRead();

}  // namespace scoria
