#pragma once

#include <cstdint>
#include <string>

namespace scoria {

struct BackupPolicy {
  std::string directory;           // The repository. If this or the schedule is empty, no backup is ever due.
  std::string schedule = "03:00";  // As Schedule takes it.
  int64_t keep = 7;                // 0 is all.
};

}  // namespace scoria
