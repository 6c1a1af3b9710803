#include "storage/rocks/memtable_limit.h"

#include <algorithm>

#include "storage/rocks/database.h"

namespace scoria {

namespace {

rocksdb::Status RequestFlush(Database& database, Family family) {
  rocksdb::FlushOptions options;
  options.wait = false;
  options.allow_write_stall = true;
  return database.db->Flush(options, database.handle(family));
}

}  // namespace

FlushReminder::FlushReminder(Database& database)
    : thread_([&database](const std::stop_token& stop) {
        for (std::chrono::milliseconds pause(500); SleepUnlessStopped(pause, stop), !stop.stop_requested();
             pause *= 2) {
          for (const Family family : kFamilies) {
            if (database.Property(family, rocksdb::DB::Properties::kNumImmutableMemTable) == 0) continue;
            RequestFlush(database, family).PermitUncheckedError();  // The call will meet the same error.
          }
        }
      }) {}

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
    if (!RequestFlush(database, largest).ok()) return;  // The write will meet the same error.
  } while (flushed_.Wait(deadline));
}

}  // namespace scoria
