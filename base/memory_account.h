// The memory that is held for clients, all of which is counted here, so that the caches can give way to it.
//
// Clients share a pool. One that needs more than the pool has left queues for the *turn*, which one client has at a
// time. With the turn it grows as far as its request takes it, whatever the others hold. So clients that each hold half
// of what they need cannot wait for one another for ever, and the total stays within the pool and one request.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>

#include "base/mutex.h"

namespace scoria {

class MemoryShare;

// Thread-safe.
class MemoryAccount {
 public:
  void SetPool(uint64_t bytes) { pool_bytes_ = bytes; }
  // Sets what MakeRoom calls, before any client connects.
  void OnGrowth(std::function<void()> shrink_caches) { shrink_caches_ = std::move(shrink_caches); }
  // For a thread that has time to evict, and is about to use much memory.
  void MakeRoom() const { shrink_caches_(); }
  // Wakes those in the queue that the pool now has room for, since the turn may be a long time coming.
  void AdmitThoseThatFit();

  // Memory that a client keeps for as long as it likes. It is outside the pool, since waiting would not free it.
  void Keep(int64_t bytes) { kept_bytes_ += bytes; }
  uint64_t kept_bytes() const { return kept_bytes_; }

  uint64_t bytes() const { return shared_bytes_ + kept_bytes_; }
  // Negative if the pool is overdrawn, by what cannot wait.
  int64_t room() const { return static_cast<int64_t>(pool_bytes_ + turn_bytes_ - shared_bytes_); }
  size_t waiting() const { return waiting_; }

 private:
  friend class MemoryShare;

  void GiveTurnTo(MemoryShare* share) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void PassTurn() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  std::function<void()> shrink_caches_ = [] {};
  std::atomic<uint64_t> pool_bytes_ = 0;
  std::atomic<uint64_t> shared_bytes_ = 0;
  std::atomic<uint64_t> turn_bytes_ = 0;  // The part of those that the holder of the turn has.
  std::atomic<uint64_t> kept_bytes_ = 0;
  std::atomic<size_t> waiting_ = 0;
  Mutex mutex_;
  MemoryShare* turn_ ABSL_GUARDED_BY(mutex_) = nullptr;
  std::deque<MemoryShare*> queue_ ABSL_GUARDED_BY(mutex_);
};

// What one client holds, or one message that is on its way to many. Changed by one thread at a time.
class MemoryShare {
 public:
  // Nobody waits while holding less, so a large request holds up only other large ones.
  static constexpr uint64_t kLittle = 16 << 10;

  // `wake` is called when the wait is over. That may be from any thread, and it must not call back.
  explicit MemoryShare(MemoryAccount& account, std::function<void()> wake = {})
      : account_(account), wake_(std::move(wake)) {}
  MemoryShare(const MemoryShare&) = delete;
  ~MemoryShare() { Set(0); }

  // Records what is held. It is rounded down, so that a small request touches nothing that threads share.
  void Set(uint64_t bytes) {
    if (bytes - bytes % kGrain != bytes_.load(std::memory_order_relaxed)) Record(bytes - bytes % kGrain);
  }
  // Whether the pool has this much more, or this has the turn, which it takes if that is free. If not, it is now
  // waiting.
  [[nodiscard]] bool MayGrowBy(uint64_t bytes);
  // Between requests: gives up the turn, unless what is held would overdraw the pool.
  void OfferTurn() {
    if (has_turn()) PassTurnIfSpare();
  }
  // Gives up everything. One that may have waited must do this before it goes.
  void Leave();

  MemoryAccount& account() const { return account_; }
  uint64_t bytes() const { return bytes_; }
  bool is_waiting() const { return standing_ == Standing::kWaiting; }
  bool has_turn() const { return standing_ == Standing::kHasTurn; }

 private:
  friend class MemoryAccount;

  enum class Standing { kInPool, kWaiting, kHasTurn };
  static constexpr uint64_t kGrain = 1024;

  void Record(uint64_t bytes);
  void PassTurnIfSpare();

  MemoryAccount& account_;
  const std::function<void()> wake_;
  std::atomic<uint64_t> bytes_ = 0;
  std::atomic<Standing> standing_ = Standing::kInPool;  // Changed under the account's mutex.
  uint64_t wanted_bytes_ = 0;                           // In all, while it waits. Under the same.
};

}  // namespace scoria
