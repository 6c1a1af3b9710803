#pragma once

#include <cstdint>

#include "encoding/row_key.h"

namespace scoria {

class Database;

struct RowVolume {
  uint64_t bytes = 0;
  uint64_t entries = 0;
};

// What a column family takes. An entry is one version of a row, or its tombstone.
struct FamilyUsage {
  uint64_t bytes = 0;  // In files and memtables.
  uint64_t entries = 0;
  uint64_t tombstones = 0;  // Among the entries.
  uint64_t edits = 0;       // Likewise: the merge operands in files. Those in memtables cannot be told from values.

  // These two parts may hide older versions of their rows. The rest cannot.
  RowVolume memtables;
  RowVolume overlapping;  // The part of each file that shares its range of keys with older files.

  uint64_t file_bytes() const { return bytes - memtables.bytes; }
};

FamilyUsage UsageOf(const Database& database, Family family);

}  // namespace scoria
