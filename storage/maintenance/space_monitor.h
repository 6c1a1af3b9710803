// Watches the disk from a background thread, so that no command has to. It sets the store's Headroom, and keeps the
// figures that INFO shows.
#pragma once

#include <chrono>

#include "base/clock.h"
#include "storage/engine/headroom.h"
#include "storage/maintenance/eviction_policy.h"
#include "storage/maintenance/reclaimer.h"
#include "storage/rocks/disk.h"

namespace scoria {

class Engine;

struct SpaceReport {
  VolumeUsage volume;
  uint64_t limit = 0;   // `maxdisk`, or its default.
  uint64_t stored = 0;  // In tables and memtables.
  // What counts against the limit. Were garbage to count, eviction would go on until compaction caught up.
  uint64_t data = 0;
  uint64_t dead = 0;          // See Surveyor::Estimate.
  bool writers_wait = false;  // For garbage to be compacted.
  WritePressure pressure;
  uint64_t stalls = 0;  // How often, and for how long, samples have found writes slowed or stopped.
  uint64_t stalled_us = 0;

  uint64_t reclaimable() const { return stored - data; }  // At most.
  uint64_t excess() const { return data - std::min(data, limit); }
  Reclaimer::Urgency urgency() const;
};

// Thread-safe.
class SpaceMonitor {
 public:
  SpaceMonitor(Engine& engine, Headroom& headroom, Surveyor& surveyor, const Clock& clock)
      : engine_(engine), headroom_(headroom), surveyor_(surveyor), clock_(clock) {}

  // A `maxdisk` of 0 is the default. Returns how long may pass before the next sample.
  std::chrono::milliseconds Sample(uint64_t maxdisk, EvictionPolicy policy);
  // As of the last sample. Never waits for the disk.
  SpaceReport report() const;

 private:
  bool RoomIsComing(const SpaceReport& report, Room room, EvictionPolicy policy)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(sampling_mutex_);
  bool GarbageHasRunAway(const SpaceReport& report) ABSL_EXCLUSIVE_LOCKS_REQUIRED(sampling_mutex_);
  Room RoomIn(const SpaceReport& report, EvictionPolicy policy) const;
  bool HasEvictableKeys(EvictionPolicy policy) const;

  Engine& engine_;
  Headroom& headroom_;
  Surveyor& surveyor_;
  const Clock& clock_;
  Mutex sampling_mutex_;
  int64_t sampled_at_us_ ABSL_GUARDED_BY(sampling_mutex_) = 0;
  int64_t hopeful_at_ms_ ABSL_GUARDED_BY(sampling_mutex_) = clock_.NowMs();  // When there was room, or garbage went.
  uint64_t ceiling_ ABSL_GUARDED_BY(sampling_mutex_) = UINT64_MAX;           // For data and dead objects together.
  mutable Mutex report_mutex_;
  SpaceReport report_ ABSL_GUARDED_BY(report_mutex_);
};

}  // namespace scoria
