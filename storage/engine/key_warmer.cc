#include "storage/engine/key_warmer.h"

#include "base/hashing.h"
#include "storage/engine/engine.h"
#include "storage/engine/store.h"

namespace scoria {

void KeyWarmer::Add(DbIndex db, std::string_view key) {
  if (std::exchange(db_, db) != db) row_key_ = MetadataRowKey(store_.engine().catalog.keyspace(db), {});
  row_key_.resize(kRowPrefixBytes);
  const uint64_t hash = HashForTable(row_key_.append(key));
  if (hashes_.empty() || hashes_.back() != hash) hashes_.push_back(hash);
}

size_t KeyWarmer::Warm() { return hashes_.size() > 1 ? store_.engine().hot_tier.Warm(hashes_) : 0; }

}  // namespace scoria
