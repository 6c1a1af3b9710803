#include "base/memory_account.h"

#include <utility>

namespace scoria {

void MemoryAccount::AdmitThoseThatFit() {
  if (waiting_ == 0) return;
  const MutexLock lock(mutex_);
  int64_t left = room();
  std::erase_if(queue_, [&](MemoryShare* share) {
    const auto more = static_cast<int64_t>(share->wanted_bytes_ - share->bytes_);
    if (more > left) return false;
    left -= more;
    share->standing_ = MemoryShare::Standing::kInPool;
    share->wake_();
    return true;
  });
  waiting_ = queue_.size();
}

void MemoryAccount::GiveTurnTo(MemoryShare* share) {
  if (turn_ != nullptr) turn_->standing_ = MemoryShare::Standing::kInPool;
  turn_ = share;
  if (share != nullptr) share->standing_ = MemoryShare::Standing::kHasTurn;
  turn_bytes_ = share != nullptr ? share->bytes() : 0;
}

void MemoryAccount::PassTurn() {
  if (queue_.empty()) return GiveTurnTo(nullptr);
  GiveTurnTo(queue_.front());
  queue_.pop_front();
  waiting_ = queue_.size();
  turn_->wake_();
}

void MemoryShare::Record(uint64_t bytes) {
  account_.shared_bytes_ += bytes - bytes_.exchange(bytes);
  if (standing_ == Standing::kInPool) return;
  const MutexLock lock(account_.mutex_);
  if (has_turn()) account_.turn_bytes_ = bytes;
}

bool MemoryShare::MayGrowBy(uint64_t bytes) {
  if (is_waiting()) return false;
  if (has_turn() || std::cmp_less_equal(bytes, account_.room())) return true;
  const MutexLock lock(account_.mutex_);
  if (account_.turn_ == nullptr) {
    account_.GiveTurnTo(this);
    return true;
  }
  standing_ = Standing::kWaiting;
  wanted_bytes_ = bytes_ + bytes;
  account_.queue_.push_back(this);
  account_.waiting_ = account_.queue_.size();
  return false;
}

void MemoryShare::PassTurnIfSpare() {
  if (bytes_ > kLittle && std::cmp_greater(bytes(), account_.room())) return;
  const MutexLock lock(account_.mutex_);
  account_.PassTurn();
}

void MemoryShare::Leave() {
  Set(0);
  const MutexLock lock(account_.mutex_);
  if (has_turn()) account_.PassTurn();
  if (is_waiting()) std::erase(account_.queue_, this);
  account_.waiting_ = account_.queue_.size();
  standing_ = Standing::kInPool;
}

}  // namespace scoria
