#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "encoding/system_rows.h"
#include "storage/log/lock_set.h"

namespace scoria {

// The locks of all stripes. A thread that may wait queues for a stripe and is handed it in turn. One that may not
// leaves a callback, and tries again when it is called.
class KeyLocks {
 public:
  // Spins for about as long as a quick command takes.
  bool TryLock(Stripe stripe);
  void Lock(Stripe stripe);
  void Unlock(Stripe stripe);

  // Calls `wake` once, from any thread, when the stripe is next released; at once if it is free.
  void WhenReleased(Stripe stripe, std::function<void()> wake);

  // The latest group to hold a write to one of the stripe's keys. Only the lock's holder may use it.
  GroupId& last_group(Stripe stripe) { return stripes_[stripe].last_group; }

 private:
  enum State : uint32_t { kFree, kHeld, kHeldWithWaiters };

  struct StripeLock {
    std::atomic<State> state = kFree;
    GroupId last_group = 0;
  };

  struct Sleeper;
  struct Waiters {
    std::deque<Sleeper*> sleepers;
    std::vector<std::function<void()>> callbacks;
  };

  bool TakeIfFree(Stripe stripe);
  // With mutex_ held. Makes the holder look for waiters when it unlocks, or returns false if there is no holder.
  bool MarkWaiting(Stripe stripe);

  std::array<StripeLock, kStripes> stripes_;
  std::mutex mutex_;
  std::map<Stripe, Waiters> waiters_;
};

}  // namespace scoria
