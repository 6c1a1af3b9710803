#include "storage/engine/headroom.h"

#include <utility>

namespace scoria {

void Headroom::WhenEased(bool may_grow, std::function<void()> wake) {
  MutexLock lock(mutex_);
  if (holds(may_grow)) return waiters_.push_back(std::move(wake));
  lock.Unlock();
  wake();
}

void Headroom::Set(Room room, bool holds_growth) {
  if (holds_growth) holds_growth_ = true;  // First, so that no write is refused that should have waited.
  if (room_.exchange(room) > room) improved_.Raise();
  Change(holds_growth_, holds_growth);
}

void Headroom::Change(std::atomic<bool>& hold, bool holds) {
  if (!hold.exchange(holds) || holds) return;
  improved_.Raise();
  MutexLock lock(mutex_);
  const std::vector<std::function<void()>> waiters = std::exchange(waiters_, {});
  lock.Unlock();
  for (const auto& wake : waiters) wake();
}

}  // namespace scoria
