#pragma once

#include <atomic>
#include <functional>
#include <vector>

#include "base/mutex.h"
#include "storage/rocks/disk_budget.h"

namespace scoria {

// What the space on the disk means for writers, as the background jobs last found it. Thread-safe.
class Headroom {
 public:
  Room room() const { return room_; }
  // Garbage keeps its space until it is compacted. So commands that add data wait while there is too much of it, or
  // while it is all that leaves them short of room; and all writers wait while eviction is far behind them.
  bool holds(bool may_grow) const { return holds_writes_ || (may_grow && holds_growth_); }
  // Calls `wake` once, when either hold is lifted; or now, if such a write need not wait after all.
  void WhenEased(bool may_grow, std::function<void()> wake);

  void Set(Room room, bool holds_growth = false);
  void set_holds_writes(bool holds) { Change(holds_writes_, holds); }

  // For one thread.
  void AwaitImprovement(Deadline deadline, const std::stop_token& stop) { improved_.Wait(deadline, stop); }

 private:
  void Change(std::atomic<bool>& hold, bool holds);

  std::atomic<Room> room_ = Room::kEnough;
  std::atomic<bool> holds_growth_ = false;
  std::atomic<bool> holds_writes_ = false;
  Signal improved_;
  Mutex mutex_;
  std::vector<std::function<void()>> waiters_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace scoria
