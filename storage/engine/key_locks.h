// The locks of a store. Nobody sleeps in here: whoever finds a lock busy leaves a callback, and asks again when it is
// called. So a client that waits for a key takes up no thread.
//
// Each stripe has one word, which is free or names its only holder; taking and releasing such a lock is one atomic
// operation each. A stripe with two holders, or with anybody waiting, is *crowded*, and is then kept in a table under a
// mutex. Keys that share a stripe therefore cost each other a few nanoseconds, and never wait for each other.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <array>
#include <atomic>
#include <functional>
#include <list>
#include <optional>
#include <vector>

#include "base/mutex.h"
#include "storage/log/lock_set.h"

namespace scoria {

// Thread-safe. All use of it goes through a LockClaim.
class KeyLocks {
  friend class LockClaim;

  struct Waiter {
    enum State { kWaiting, kWoken, kGranted };

    Waiter(LockId wanted, bool in_turn, std::function<void()> on_wake)
        : lock(wanted), queues(in_turn), wake(std::move(on_wake)) {}

    LockId lock;
    bool queues;  // It is handed the lock in its turn. Otherwise it is only told that the lock has been released.
    std::function<void()> wake;
    std::atomic<State> state = kWaiting;
  };

  struct Crowd {
    bool Admits(LockId lock) const;

    std::vector<LockId> held;
    std::list<Waiter*> waiters;
  };

  struct Shard {
    Mutex mutex;
    absl::flat_hash_map<Stripe, Crowd> crowds ABSL_GUARDED_BY(mutex);
  };

  // Spins for about as long as a quick command takes.
  bool TryLock(LockId lock);
  // Returns false if the lock has come free, and has then taken it.
  bool WaitUnlessFree(Waiter& waiter);
  void StopWaiting(Waiter& waiter);
  void Unlock(LockId lock);

  Shard& ShardOf(LockId lock) { return shards_[StripeOf(lock) % shards_.size()]; }
  Crowd& CrowdOf(Shard& shard, Stripe stripe) ABSL_EXCLUSIVE_LOCKS_REQUIRED(shard.mutex);
  void DisperseIfQuiet(Shard& shard, Stripe stripe) ABSL_EXCLUSIVE_LOCKS_REQUIRED(shard.mutex);

  std::array<std::atomic<LockId>, kStripes> words_{};
  std::array<Shard, 64> shards_;
};

// The locks that one transaction wants, and those of them that it has. For one thread at a time.
class LockClaim {
 public:
  enum class Manner {
    // All or nothing. While it waits it holds no lock, so it keeps nobody else waiting; but it may lose every race.
    kRace,
    // Takes the locks in order, keeps those that it has, and is handed each busy one in its turn. The order rules out
    // deadlock, and the turns starvation.
    kQueue,
  };

  explicit LockClaim(KeyLocks& table) : table_(table) {}
  LockClaim(const LockClaim&) = delete;
  ~LockClaim() { Release(); }

  // Releases whatever it held.
  void Want(LockSet locks);
  // Returns true once it holds them all. Otherwise `wake` is called, once and from any thread, when it is worth asking
  // again. The caller must then do so soon, or release: it may have been handed a lock.
  bool Acquire(Manner manner, const std::function<void()>& wake);
  // The same for a thread that has nothing else to do.
  void Wait();
  bool is_waiting() const { return waiter_ && waiter_->state == KeyLocks::Waiter::kWaiting; }
  // Keeps on wanting them.
  void Release();

  // These are for once it has them all. Out of order, a lock can only be tried for; if it is busy, it is wanted.
  [[nodiscard]] bool TryAdd(LockId lock);
  bool holds(LockId lock) const;
  bool has_added() const { return !added_.empty(); }

  const LockSet& locks() const { return locks_; }

 private:
  void UnlockAll();

  KeyLocks& table_;
  LockSet locks_;
  size_t held_ = 0;                    // It has the first so many.
  size_t sorted_ = 0;                  // The first so many are in order.
  absl::flat_hash_set<LockId> added_;  // The rest.
  std::optional<KeyLocks::Waiter> waiter_;
};

}  // namespace scoria
