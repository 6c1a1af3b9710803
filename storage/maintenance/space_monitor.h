// Watches the disk from a background thread, so that no command has to. It sets the store's `room`, and keeps the
// figures that INFO shows.
#pragma once

#include <atomic>
#include <chrono>
#include <mutex>

#include "storage/maintenance/eviction_policy.h"
#include "storage/maintenance/reclaimer.h"

namespace scoria {

struct SpaceReport {
  VolumeUsage volume;
  uint64_t limit = 0;   // `maxdisk`, or its default.
  uint64_t stored = 0;  // In tables and memtables.
  uint64_t reclaimable = 0;
  WritePressure pressure;
  uint64_t stalls = 0;  // How often, and for how long, samples have found writes slowed or stopped.
  uint64_t stalled_us = 0;

  // What counts against the limit. Were garbage to count, eviction would go on until compaction caught up.
  uint64_t data() const { return stored - std::min(stored, reclaimable); }
  uint64_t excess() const { return data() - std::min(data(), limit); }
  // Whether garbage is taking room that is needed.
  bool is_tight() const { return stored - stored / 8 > limit || volume.free < volume.budget().reserve() / 2 * 3; }
};

// Thread-safe.
class SpaceMonitor {
 public:
  SpaceMonitor(Store& store, const Reclaimer& reclaimer) : store_(store), reclaimer_(reclaimer) {}

  // A `maxdisk` of 0 is the default. Returns how long may pass before the next sample.
  std::chrono::milliseconds Sample(uint64_t maxdisk, EvictionPolicy policy);
  // As of the last sample. Never waits for the disk.
  SpaceReport report() const;
  // Whether commands that add data must wait. Evicted keys keep their space until they are compacted, so under an
  // eviction policy a disk in its reserve holds such commands for a while before it refuses them.
  bool holds_growth() const { return holds_growth_; }

 private:
  bool ShouldHoldGrowth(Room room, EvictionPolicy policy);
  Room RoomIn(const SpaceReport& report, EvictionPolicy policy) const;
  bool HasEvictableKeys(EvictionPolicy policy) const;

  Store& store_;
  const Reclaimer& reclaimer_;
  std::mutex sampling_mutex_;
  int64_t sampled_at_us_ = 0;
  int64_t had_room_at_ms_ = store_.clock().NowMs();
  std::atomic<bool> holds_growth_ = false;
  mutable std::mutex report_mutex_;
  SpaceReport report_;
};

}  // namespace scoria
