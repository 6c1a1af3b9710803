// The rows that commands have used lately, and every row that others can see but that is not yet applied to RocksDB.
//
// A row that was read from the disk never buries a newer write (invariant I5). Eviction follows S3-FIFO: a new row
// waits in a small queue, and enters the main one only if it is used again meanwhile, or was evicted a moment ago. One
// pass over cold data therefore leaves the main queue alone.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "storage/rocks/row.h"

namespace scoria {

struct RowUsage {
  uint32_t last_used_s = 0;  // Unix time, or 0 if not known.
  uint32_t uses = 0;         // Since the row came into memory.
};

// Thread-safe.
class HotTier {
 public:
  // A row whose group is beyond `applied` is the only copy that reads can find, and is never evicted.
  HotTier(uint64_t capacity_bytes, const std::atomic<GroupId>& applied);
  ~HotTier();

  struct Found {
    Row row;
    bool was_offered;  // This is the use that it was fetched for, and so no proof that caching it helps.
  };

  enum class IfAbsent { kAdmit, kSkip };

  // For both, a `now_s` of 0 looks without counting as a use. Inserting takes the lock of the row's key.
  std::optional<Found> Find(const HashedKey& key, uint32_t now_s);
  void Insert(Row row, uint32_t now_s, IfAbsent if_absent = IfAbsent::kAdmit);
  // Inserts a row that was read without that lock, after `applied` had been reached, unless it may have changed since.
  void Offer(Row row, GroupId applied);

  // Has the processor fetch the rows with these hashes. Finding a row is three cache misses, one after another; this
  // overlaps those of many rows. Returns how many are certainly not there.
  size_t Warm(std::span<const uint64_t> hashes);

  RowUsage Usage(std::string_view row_key);
  void SetUsage(std::string_view row_key, RowUsage usage);  // If the row is there.
  void Resize(uint64_t capacity_bytes);
  // Evicts the rows that were pinned when their shard last tried to, which it would not do again until its next insert.
  void Trim();
  void Clear();  // Only when everything is applied.
  uint64_t bytes() const;

 private:
  class Shard;
  Shard& ShardFor(uint64_t hash);

  const std::atomic<GroupId>& applied_;
  std::unique_ptr<Shard[]> shards_;
};

}  // namespace scoria
