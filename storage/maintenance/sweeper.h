#pragma once

#include <absl/functional/function_ref.h>

#include <mutex>
#include <string>

#include "storage/engine/transaction.h"

namespace scoria {

// Expires the keys and hash fields that nobody reads, by following the `expiry` family. Each expiry is an ordinary
// transaction.
class Sweeper {
 public:
  // Called after each commit, with the key still locked, to deliver the effects.
  using CommitHandler = absl::FunctionRef<void(Transaction&)>;

  explicit Sweeper(Store& store) : store_(store) {}

  // Deals with a batch of the entries that are due. Returns true if there may be more. Thread-safe.
  bool Sweep(const Limits& limits, uint32_t wanted_events, CommitHandler on_commit);

 private:
  // Returns false if the entry needs another turn: a hash gives up only a batch of its due fields at a time.
  static bool Settle(Transaction& txn, const std::string& row_key);

  Store& store_;
  std::mutex mutex_;
  // No live entry precedes this. Starting here keeps the sweeper off the tombstones of its earlier work.
  std::string resume_at_ = ExpiryRowKey({});
};

}  // namespace scoria
