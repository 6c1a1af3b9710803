#pragma once

#include <rocksdb/listener.h>
#include <rocksdb/write_buffer_manager.h>

#include <thread>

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

// Whoever makes a call that waits for a flush (Flush, CompactRange or a checkpoint) keeps one of these meanwhile. The
// request can be used up by a flush that was queued before it, which leaves the newest list behind; the call would then
// wait until further writes filled more lists, and on an idle server for ever. So this asks again, ever more seldom.
class FlushReminder {
 public:
  explicit FlushReminder(Database& database);

 private:
  std::jthread thread_;
};

}  // namespace scoria
