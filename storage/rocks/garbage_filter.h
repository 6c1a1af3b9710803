#pragma once

#include <rocksdb/compaction_filter.h>

#include <functional>
#include <memory>
#include <string_view>

#include "encoding/row_key.h"

namespace scoria {

// Says whether a row of `system` certainly exists in the synced log. On any doubt it says no.
using DeathRecordLookup = std::function<bool(std::string_view system_row_key)>;

// Filters that drop the rows of dead objects and flushed keyspaces (invariant I7). Null for `system`.
std::shared_ptr<rocksdb::CompactionFilterFactory> NewGarbageFilterFactory(Family family, DeathRecordLookup is_recorded);

}  // namespace scoria
