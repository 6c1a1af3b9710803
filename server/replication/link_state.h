#pragma once

#include <absl/functional/function_ref.h>

#include <optional>
#include <stop_token>
#include <string>

#include "base/address.h"
#include "base/mutex.h"
#include "server/exec/runtime.h"

namespace scoria {

struct LinkStatus {
  enum class Stage { kWaiting, kConnecting, kSyncing, kUp, kFailed };

  Address primary;
  Stage stage = Stage::kWaiting;
  std::string error;            // Why it is not up.
  bool needs_operator = false;  // Waiting will not mend it.
  int64_t heard_at_us = 0;      // Both on the steady clock; the second is 0 if the link has never been up.
  int64_t down_since_us = 0;
  uint64_t sync_bytes = 0;  // Received of the full sync.
  bool loading = false;     // It has begun a full sync with no keys, and has not finished one.
  std::string redis_id;     // With the offset, how far it has come in the stream of a Redis.
  uint64_t redis_offset = 0;
};

// How a replica's link to its primary stands, for INFO and for admission. Thread-safe.
class LinkState {
 public:
  explicit LinkState(ReplicationHealth& health) : health_(health) {}

  // Nothing unless the server is following a primary.
  std::optional<LinkStatus> Get() const {
    const MutexLock lock(mutex_);
    return status_;
  }

  // Stop the last follower first.
  void Reset(const std::optional<Address>& primary) {
    const MutexLock lock(mutex_);
    status_.reset();
    if (primary) status_ = {.primary = *primary};
    Publish();
  }

  // Does nothing for a follower that has been stopped, and may still be running.
  void Update(const std::stop_token& follower, absl::FunctionRef<void(LinkStatus&)> change) {
    const MutexLock lock(mutex_);
    if (follower.stop_requested() || !status_) return;
    change(*status_);
    Publish();
  }

 private:
  void Publish() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    health_.cut_off.store(status_ && status_->stage != LinkStatus::Stage::kUp, std::memory_order_release);
    health_.loading.store(status_ && status_->loading, std::memory_order_release);
  }

  ReplicationHealth& health_;
  mutable Mutex mutex_;
  std::optional<LinkStatus> status_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace scoria
