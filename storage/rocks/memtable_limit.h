#pragma once

#include <rocksdb/listener.h>
#include <rocksdb/write_buffer_manager.h>

#include "base/mutex.h"

namespace scoria {

class Database;

// Holds the memtables near their budget. RocksDB's manager is only a target: it looks at the lists that are being
// written, and not at the full ones that wait to be merged. With large rows, or many families in use, those come to
// several times the budget.
class MemtableLimit final : public rocksdb::EventListener {
 public:
  // For the one writer, before it writes. While the memtables are well past their budget, has the largest flushed, and
  // waits for that, for up to a second.
  void Enforce(Database& database, const rocksdb::WriteBufferManager& memtables);

  void OnFlushCompleted(rocksdb::DB* /*db*/, const rocksdb::FlushJobInfo& /*job*/) override { flushed_.Raise(); }

 private:
  Signal flushed_;
};

}  // namespace scoria
