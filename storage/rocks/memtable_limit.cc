#include "storage/rocks/memtable_limit.h"

#include <algorithm>

#include "storage/rocks/database.h"

namespace scoria {

void MemtableLimit::Enforce(Database& database, const rocksdb::WriteBufferManager& memtables) {
  const uint64_t limit = memtables.buffer_size() / 2 * 3;
  if (memtables.memory_usage() <= limit) return;  // Which also counts flushed lists that a cursor still holds.

  const auto unflushed_bytes = [&](Family family) {
    return database.Property(family, rocksdb::DB::Properties::kCurSizeAllMemTables);
  };
  const Deadline deadline = After(std::chrono::seconds(1));
  do {
    uint64_t total = 0;
    for (const Family family : kFamilies) total += unflushed_bytes(family);
    if (total <= memtables.buffer_size()) return;
    const Family largest = std::ranges::max(kFamilies, {}, unflushed_bytes);
    if (!database.RequestFlush(largest).ok()) return;  // The write will meet the same error.
  } while (flushed_.Wait(deadline));
}

}  // namespace scoria
