// Deletes keys by `maxmemory-policy` when the data is past `maxdisk`.
//
// A hand goes round the keys, or round `expiry` for the volatile policies. Each round ranks the next few thousand and
// evicts the worst eighth. Use is known only for keys in the hot tier, so the others rank worst, and while the last lap
// has met any of them no hot key is evicted.
#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "storage/maintenance/eviction_policy.h"
#include "storage/maintenance/reclaimer.h"
#include "storage/maintenance/sweeper.h"

namespace scoria {

// Thread-safe.
class Evictor {
 public:
  struct Terms {
    EvictionPolicy policy;
    uint64_t bytes;  // A round ends once it has freed about this much.
    const Limits& limits;
    uint32_t wanted_events;
    Sweeper::CommitHandler on_commit;
  };

  Evictor(Store& store, Reclaimer& reclaimer) : store_(store), reclaimer_(reclaimer) {}

  // One round. Returns the number of keys that it evicted, all of which are applied.
  uint64_t Evict(const Terms& terms);

 private:
  struct Candidate {
    KeyspaceId keyspace;
    std::string key;
    uint64_t worth = 0;  // The least goes first.
  };

  std::vector<Candidate> Sample(EvictionPolicy policy);
  std::vector<Candidate> ChooseVictims(EvictionPolicy policy);
  uint64_t WorthOf(const Candidate& candidate, std::string_view row_key, EvictionPolicy policy);
  // Returns the bytes freed: none if the key has gone, or no longer qualifies.
  uint64_t Remove(const Candidate& victim, const Terms& terms);

  Store& store_;
  Reclaimer& reclaimer_;
  std::mutex mutex_;
  std::string hand_;  // The row key at which the next sample starts. Empty at the start of a lap.
  int laps_since_cold_key_ = 0;
};

}  // namespace scoria
