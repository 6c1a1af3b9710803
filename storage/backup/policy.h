#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace scoria {

// Save once that much time has passed since the last save, if there have been that many changes.
struct SaveRule {
  int64_t seconds = 0;
  int64_t changes = 0;
};

struct BackupPolicy {
  std::string directory;           // The repository. If this is empty, there are no backups and no archive.
  std::string schedule = "03:00";  // As Schedule takes it, or empty for never.
  int64_t keep = 7;                // 0 is all.
  std::string key_file;
  int64_t bytes_per_second = 0;
  uint64_t memory_bytes = 0;  // The server's budget, of which transfers may take a sixteenth.
  int64_t archive_hours = 0;
  int64_t archive_lag_s = 10;

  std::string rdb_file = "dump.rdb";  // In the data directory.
  std::vector<SaveRule> save_rules = {{3600, 1}, {300, 100}, {60, 10'000}};

  bool archives() const { return !directory.empty() && archive_hours > 0; }
};

}  // namespace scoria
