#include "storage/engine/key_locks.h"

#include <algorithm>
#include <cassert>
#include <memory>

namespace scoria {
namespace {

constexpr LockId kFree{0};
constexpr LockId kCrowded{1};
constexpr int kSpins = 2000;
constexpr std::chrono::milliseconds kFirstPatience(4);

}  // namespace

bool KeyLocks::Crowd::Admits(LockId lock) const {
  return std::ranges::none_of(held, [&](LockId other) { return Conflict(lock, other); });
}

// Only the holder of the shard's mutex makes a word crowded, or changes one that is.
KeyLocks::Crowd& KeyLocks::CrowdOf(Shard& shard, Stripe stripe) {
  Crowd& crowd = shard.crowds[stripe];
  const LockId word = words_[stripe].exchange(kCrowded);
  if (word != kFree && word != kCrowded) crowd.held.push_back(word);
  return crowd;
}

void KeyLocks::DisperseIfQuiet(Shard& shard, Stripe stripe) {
  const Crowd& crowd = shard.crowds.at(stripe);
  if (crowd.held.size() > 1 || !crowd.waiters.empty()) return;
  words_[stripe] = crowd.held.empty() ? kFree : crowd.held.front();
  shard.crowds.erase(stripe);
}

bool KeyLocks::TryLock(LockId lock) {
  std::atomic<LockId>& word = words_[StripeOf(lock)];
  for (int spin = 0; spin < kSpins; ++spin) {
    LockId seen = word.load(std::memory_order_relaxed);
    if (seen == kFree && word.compare_exchange_strong(seen, lock, std::memory_order_acquire)) return true;
    if (seen != kCrowded && Conflict(seen, lock)) continue;

    Shard& shard = ShardOf(lock);
    const MutexLock guard(shard.mutex);
    Crowd& crowd = CrowdOf(shard, StripeOf(lock));
    const bool admitted = crowd.Admits(lock);
    if (admitted) crowd.held.push_back(lock);
    DisperseIfQuiet(shard, StripeOf(lock));
    return admitted;
  }
  return false;
}

bool KeyLocks::WaitUnlessFree(Waiter& waiter) {
  Shard& shard = ShardOf(waiter.lock);
  const MutexLock guard(shard.mutex);
  Crowd& crowd = CrowdOf(shard, StripeOf(waiter.lock));
  const bool waits = !crowd.Admits(waiter.lock);
  if (waits) crowd.waiters.push_back(&waiter);
  else crowd.held.push_back(waiter.lock);
  DisperseIfQuiet(shard, StripeOf(waiter.lock));
  return waits;
}

void KeyLocks::StopWaiting(Waiter& waiter) {
  Shard& shard = ShardOf(waiter.lock);
  const MutexLock guard(shard.mutex);
  if (waiter.state != Waiter::kWaiting) return;
  CrowdOf(shard, StripeOf(waiter.lock)).waiters.remove(&waiter);
  DisperseIfQuiet(shard, StripeOf(waiter.lock));
}

void KeyLocks::Unlock(LockId lock) {
  LockId expected = lock;
  if (words_[StripeOf(lock)].compare_exchange_strong(expected, kFree, std::memory_order_release)) return;

  std::vector<std::function<void()>> wakes;
  Shard& shard = ShardOf(lock);
  MutexLock guard(shard.mutex);
  Crowd& crowd = CrowdOf(shard, StripeOf(lock));
  std::erase(crowd.held, lock);
  std::erase_if(crowd.waiters, [&](Waiter* waiter) {
    if (waiter->queues ? !crowd.Admits(waiter->lock) : !Conflict(waiter->lock, lock)) return false;
    if (waiter->queues) crowd.held.push_back(waiter->lock);
    wakes.push_back(std::move(waiter->wake));
    waiter->state = waiter->queues ? Waiter::kGranted : Waiter::kWoken;  // Its owner may now destroy it.
    return true;
  });
  DisperseIfQuiet(shard, StripeOf(lock));
  guard.Unlock();
  for (const auto& wake : wakes) wake();
}

void LockClaim::Want(LockSet locks) {
  Release();
  locks_ = std::move(locks);
  locks_.Sort();
  sorted_ = locks_.size();
}

bool LockClaim::Acquire(Manner manner, const std::function<void()>& wake) {
  if (is_waiting()) return false;
  if (waiter_) {
    held_ += waiter_->state == KeyLocks::Waiter::kGranted;
    waiter_.reset();
  }
  while (held_ < locks_.size()) {
    const LockId next = locks_.begin()[held_];
    if (!table_.TryLock(next)) {
      const bool starts_over = manner == Manner::kRace && held_ > 0;
      if (starts_over) UnlockAll();
      if (table_.WaitUnlessFree(waiter_.emplace(next, manner == Manner::kQueue, wake))) return false;
      waiter_.reset();
      if (starts_over) {
        table_.Unlock(next);
        continue;
      }
    }
    ++held_;
  }
  return true;
}

// It queues, but does not sit on its locks behind a slow command: that would pass the delay on to strangers. It lets
// go, waits for that one lock, and starts over with twice the patience, so that it gets through in the end. The gate
// is meant to stop everybody, and never lets go.
void LockClaim::Wait() {
  while (held_ < locks_.size() && table_.TryLock(locks_.begin()[held_])) ++held_;
  if (held_ == locks_.size()) return;

  const auto signal = std::make_shared<Signal>();
  std::chrono::milliseconds patience = kFirstPatience;
  while (!Acquire(Manner::kQueue, [signal] { signal->Raise(); })) {
    if (signal->Wait(held_ == 0 || locks_.is_gate() ? kNever : After(patience))) continue;
    LockSet slow;
    slow.Add(waiter_->lock);  // NOLINT(bugprone-unchecked-optional-access): Acquire has left it waiting.
    Release();
    LockClaim probe(table_);
    probe.Want(std::move(slow));
    probe.Wait();
    patience *= 2;
  }
}

void LockClaim::Release() {
  if (waiter_) {
    table_.StopWaiting(*waiter_);
    held_ += waiter_->state == KeyLocks::Waiter::kGranted;
    waiter_.reset();
  }
  UnlockAll();
  if (!has_added()) return;
  added_ = {};
  locks_.Sort();
  sorted_ = locks_.size();
}

void LockClaim::UnlockAll() {
  while (held_ > 0) table_.Unlock(locks_.begin()[--held_]);
}

bool LockClaim::TryAdd(LockId lock) {
  assert(!holds(lock));
  const bool had_all = held_ == locks_.size();
  locks_.Add(lock);
  added_.insert(lock);
  if (!had_all || !table_.TryLock(lock)) return false;
  ++held_;
  return true;
}

bool LockClaim::holds(LockId lock) const {
  if (held_ < locks_.size()) return false;
  return locks_.is_gate() || std::binary_search(locks_.begin(), locks_.begin() + sorted_, lock) ||
         added_.contains(lock);
}

}  // namespace scoria
