#pragma once

#include <absl/container/inlined_vector.h>

#include <memory>
#include <utility>
#include <vector>

#include "encoding/system_rows.h"

namespace scoria {

// What one transaction does to the catalog.
struct CatalogChange {
  // The keyspace of every database, if the transaction flushed or swapped any; else empty.
  std::vector<KeyspaceId> keyspaces;
  // Deltas, so that transactions on different keys need no common lock.
  absl::InlinedVector<std::pair<KeyspaceId, KeyCounts>, 1> counts;
  std::shared_ptr<const SlotsRow> slots;  // Null unless it changed them.

  KeyCounts& CountsOf(KeyspaceId keyspace) {
    for (auto& [id, delta] : counts) {
      if (id == keyspace) return delta;
    }
    return counts.emplace_back(keyspace, KeyCounts{}).second;
  }
};

}  // namespace scoria
