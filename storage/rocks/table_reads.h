// Reads of table files that can be told not to wait for the disk.
//
// RocksDB knows only of its own cache. With far more data than `maxmemory`, most of what that lacks is often in the
// kernel's, a microsecond away. RWF_NOWAIT answers from there, and otherwise starts the disk read and returns. So one
// thread can serve what is cached without ever sleeping, and have many reads in flight.
#pragma once

#include <rocksdb/env.h>

namespace scoria {

// The local file system, with such reads.
rocksdb::Env& LocalFiles();

// While one lives, a read on its thread that would wait fails with TimedOut instead. So does every read on a file
// system that cannot tell. This is not among ReadOptions, because RocksDB 7.8 drops those on the way to a filter.
class WithoutWaiting {
 public:
  WithoutWaiting();
  WithoutWaiting(const WithoutWaiting&) = delete;
  ~WithoutWaiting();

  static bool applies();
};

}  // namespace scoria
