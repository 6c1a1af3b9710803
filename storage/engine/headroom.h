#pragma once

#include <atomic>

#include "base/mutex.h"
#include "storage/rocks/disk_budget.h"

namespace scoria {

// What the space on the disk means for writers, as the background jobs last found it. Thread-safe.
class Headroom {
 public:
  Room room() const { return room_; }
  // Evicted keys keep their space until they are compacted. So under an eviction policy, commands that add data wait
  // for a while before they are refused; and all writers wait while eviction is far behind them.
  bool holds_growth() const { return holds_growth_; }
  bool holds_writes() const { return holds_writes_; }

  void Set(Room room, bool holds_growth = false) {
    holds_growth_ = holds_growth;
    if (room_.exchange(room) > room) improved_.Raise();
  }
  void set_holds_writes(bool holds) { holds_writes_ = holds; }

  // For one thread.
  void AwaitImprovement(Deadline deadline, const std::stop_token& stop) { improved_.Wait(deadline, stop); }

 private:
  std::atomic<Room> room_ = Room::kEnough;
  std::atomic<bool> holds_growth_ = false;
  std::atomic<bool> holds_writes_ = false;
  Signal improved_;
};

}  // namespace scoria
