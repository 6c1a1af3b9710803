// Deletes keys by `maxmemory-policy` when the data is past `maxdisk`.
//
// A hand goes round the keys, or round `expiry` for the volatile policies. Each round ranks the next few thousand and
// evicts the worst eighth. Use is known only for keys in the hot tier, so the others rank worst, and while the last lap
// has met any of them no hot key is evicted.
#pragma once

#include <string>
#include <vector>

#include "storage/maintenance/eviction_policy.h"
#include "storage/maintenance/surveyor.h"
#include "storage/maintenance/upkeep.h"

namespace scoria {

class Engine;

// Thread-safe.
class Evictor {
 public:
  struct Terms {
    EvictionPolicy policy;
    uint64_t bytes;  // A round ends once it has freed about this much.
    ChangeKey change_key;
  };

  Evictor(Engine& engine, Surveyor& surveyor) : engine_(engine), surveyor_(surveyor) {}

  // One round. Returns the number of keys that it evicted, all of which are applied.
  uint64_t Evict(const Terms& terms);

 private:
  struct Candidate {
    KeyspaceId keyspace;
    std::string key;
    uint64_t worth = 0;  // The least goes first.
  };

  std::vector<Candidate> Sample(EvictionPolicy policy) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::vector<Candidate> ChooseVictims(EvictionPolicy policy) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  uint64_t WorthOf(const Candidate& candidate, std::string_view row_key, EvictionPolicy policy);
  // Returns the bytes freed: none if the key has gone, or no longer qualifies.
  uint64_t Remove(Transaction& txn, const Candidate& victim, EvictionPolicy policy);

  Engine& engine_;
  Surveyor& surveyor_;
  Mutex mutex_;
  std::string hand_
      ABSL_GUARDED_BY(mutex_);  // The row key at which the next sample starts. Empty at the start of a lap.
  int laps_since_cold_key_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace scoria
