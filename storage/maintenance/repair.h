#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "encoding/system_rows.h"
#include "storage/log/effects.h"
#include "storage/rocks/data_directory.h"

namespace scoria {

// What a repair dropped, as far as the log beyond the damage could still be read. More may have been lost.
struct RepairLoss {
  struct KeyName {
    DbIndex db;
    std::string name;
  };

  GroupId last_kept = 0;
  GroupId last_seen = 0;
  uint64_t changed_keys = 0;    // Those whose own rows the dropped groups changed.
  std::vector<KeyName> listed;  // The first hundred of them.
};

// Cuts the write-ahead log at its first damage, which takes the store back to a state that it was once in. Returns
// nothing if the store opens as it is. Throws StorageError for any other damage.
std::optional<RepairLoss> RepairLog(const DataDirectory& directory);

}  // namespace scoria
