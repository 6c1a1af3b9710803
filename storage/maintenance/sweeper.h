#pragma once

#include <string>

#include "base/clock.h"
#include "base/mutex.h"
#include "encoding/row_key.h"
#include "storage/maintenance/upkeep.h"

namespace scoria {

class Engine;

// Expires the keys and hash fields that nobody reads, by following the `expiry` family. Each expiry is an ordinary
// transaction.
class Sweeper {
 public:
  Sweeper(Engine& engine, const Clock& clock) : engine_(engine), clock_(clock) {}

  // Deals with a batch of the entries that are due. Returns true if there may be more. Thread-safe.
  bool Sweep(ChangeKey change_key);

 private:
  // Returns false if the entry needs another turn: a hash gives up only a batch of its due fields at a time.
  bool Settle(Transaction& txn, const std::string& row_key);

  Engine& engine_;
  const Clock& clock_;
  Mutex mutex_;
  // No live entry precedes this. Starting here keeps the sweeper off the tombstones of its earlier work.
  std::string resume_at_ ABSL_GUARDED_BY(mutex_) = ExpiryRowKey({});
};

}  // namespace scoria
