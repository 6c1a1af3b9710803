// Keeps a primary's store in step with the map: takes in the slots that are moving here, has the store own those that
// the map gives it, and deletes the keys of the rest.
//
// The source of a move drives it, with these, on one connection:
//
//   CLUSTER SYNCSLOTS BEGIN move version libraries   OK; or WAIT, until we have that map and no strays
//   CLUSTER SYNCSLOTS ROWS move piece...             a batch. The reply is what it did to the counts of keys
//   CLUSTER SYNCSLOTS PREPARE move counts            notes what to do if the map comes to give us the slots
//   CLUSTER SYNCSLOTS SETTLE move                    OK once all that is on our disk, and with our replicas
//
// A move gets one try. After any failure it is taken off the map, and what had arrived is deleted.
#pragma once

#include <optional>
#include <string>

#include "base/mutex.h"
#include "server/exec/runtime.h"
#include "server/topology/cluster_map.h"
#include "storage/engine/transaction.h"

namespace scoria {

// Thread-safe. The steps of a move throw CommandError.
class SlotKeeper {
 public:
  explicit SlotKeeper(const Runtime& runtime) : runtime_(runtime) {}

  // Returns false if it is too soon.
  bool Begin(Transaction& txn, std::string_view move_id, uint64_t version, std::string_view libraries);
  KeyCounts Take(Transaction& txn, std::string_view move_id, std::string_view batch);
  void Prepare(Transaction& txn, std::string_view move_id, const KeyCounts& counts);
  void Settle(Transaction& txn, std::string_view move_id);

  // Whether the store's record differs from what the map implies; and making it agree.
  bool IsBehind(const ClusterMap& map, const Shard& shard) const;
  void CatchUp(const Shard& shard);

  // One step of deleting strays. Returns false if there is nothing to do.
  bool DeleteSomeStrays();

 private:
  struct Arrival {
    std::string move_id;
    KeyspaceId keyspace = 0;
  };

  SlotSet ArrivingSlots(Transaction& txn, std::string_view move_id) const;
  bool MayDeleteStrays(const SlotsRow& row) const;

  const Runtime& runtime_;
  mutable Mutex mutex_;
  Arrival arrival_ ABSL_GUARDED_BY(mutex_);  // The last move to begin. It is over once it has left the map.

  // Only for the thread that deletes strays.
  struct Pass {
    SlotSet owned;
    std::string from;
  };
  std::optional<Pass> pass_;
};

}  // namespace scoria
