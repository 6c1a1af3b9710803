#include "storage/engine/key_locks.h"

#include <condition_variable>
#include <utility>

namespace scoria {
namespace {

constexpr int kSpins = 2000;

}  // namespace

struct KeyLocks::Sleeper {
  std::condition_variable wake;
  bool holds_lock = false;
};

bool KeyLocks::TakeIfFree(Stripe stripe) {
  State expected = kFree;
  return stripes_[stripe].state.compare_exchange_strong(expected, kHeld, std::memory_order_acquire);
}

bool KeyLocks::MarkWaiting(Stripe stripe) {
  State expected = kHeld;
  return stripes_[stripe].state.compare_exchange_strong(expected, kHeldWithWaiters) || expected == kHeldWithWaiters;
}

bool KeyLocks::TryLock(Stripe stripe) {
  for (int spin = 0; spin < kSpins; ++spin) {
    const State state = stripes_[stripe].state.load(std::memory_order_relaxed);
    if (state == kHeldWithWaiters) return false;
    if (state == kFree && TakeIfFree(stripe)) return true;
  }
  return false;
}

void KeyLocks::Lock(Stripe stripe) {
  if (TryLock(stripe)) return;
  std::unique_lock lock(mutex_);
  while (!MarkWaiting(stripe)) {
    if (TakeIfFree(stripe)) return;
  }
  Sleeper self;
  waiters_[stripe].sleepers.push_back(&self);
  self.wake.wait(lock, [&] { return self.holds_lock; });
}

void KeyLocks::Unlock(Stripe stripe) {
  std::atomic<State>& state = stripes_[stripe].state;
  State expected = kHeld;
  if (state.compare_exchange_strong(expected, kFree, std::memory_order_release)) return;

  std::unique_lock lock(mutex_);
  Waiters& waiters = waiters_.at(stripe);
  const std::vector<std::function<void()>> callbacks = std::exchange(waiters.callbacks, {});
  if (waiters.sleepers.empty()) {
    state = kFree;
  } else {
    Sleeper* const next = waiters.sleepers.front();
    waiters.sleepers.pop_front();
    state = waiters.sleepers.empty() ? kHeld : kHeldWithWaiters;
    next->holds_lock = true;
    next->wake.notify_one();
  }
  if (waiters.sleepers.empty()) waiters_.erase(stripe);
  lock.unlock();
  for (const auto& wake : callbacks) wake();
}

void KeyLocks::WhenReleased(Stripe stripe, std::function<void()> wake) {
  std::unique_lock lock(mutex_);
  if (MarkWaiting(stripe)) return waiters_[stripe].callbacks.push_back(std::move(wake));
  lock.unlock();
  wake();
}

}  // namespace scoria
