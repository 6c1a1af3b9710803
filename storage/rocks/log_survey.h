#pragma once

#include <rocksdb/db.h>

#include <optional>
#include <string>
#include <vector>

#include "storage/rocks/synced_marks.h"

namespace scoria {

// The longest prefix of the write-ahead log that is whole.
struct LogSurvey {
  uint64_t batches = 0;
  uint64_t bytes = 0;
  GroupId last_group = 0;  // That the store has once it is replayed.
  std::string last_file;   // In which it ends.

  // What ends it, if not the end of the log.
  bool has_bad_record = false;
  bool has_gap = false;

  // Families are flushed one at a time. If the log lacks something that only some of them have, then no amount of it
  // leads to a state that the store was ever in.
  bool tables_disagree = false;
};

// Reads the log without replaying it, and writes nothing. Throws StorageError if RocksDB's other files are at fault.
LogSurvey SurveyLog(const std::string& folder, rocksdb::DBOptions options,
                    std::vector<rocksdb::ColumnFamilyDescriptor> families, const std::optional<SyncedMarks>& marks);

}  // namespace scoria
