// The least that a RocksDB program does for a request: the ceiling of a design that keeps its data there.
#pragma once

#include <rocksdb/db.h>

#include <memory>
#include <string>

#include "protocol/request.h"
#include "storage/rocks/budget.h"

namespace scoria {

// It has Scoria's options, and gives the hot tier's memory to the block cache. A string is one row, and so is a field
// of a hash. A member of a sorted set is two. It has no locks, counts, replies or records for replicas.
class BareStore {
 public:
  BareStore(const std::string& path, const MemoryBudget& memory);

  // Takes GET, SET, HGETALL, HSET, ZADD and ZREVRANGE. Reads are made at once, and writes are left in `batch`. A write
  // first reads a row, as it must to know whether it adds a key or a member.
  void Run(Request request, rocksdb::WriteBatch& batch) const;
  void Write(rocksdb::WriteBatch& batch);

 private:
  void Get(const std::string& row_key) const;
  void Walk(const std::string& prefix, uint64_t max_rows) const;

  std::unique_ptr<rocksdb::DB> db_;
};

}  // namespace scoria
