#include "storage/maintenance/space_monitor.h"

#include "base/log.h"
#include "storage/engine/engine.h"

namespace scoria {
namespace {

using namespace std::chrono_literals;

// Fast writers could use this much between two of the usual samples.
constexpr uint64_t kNearBytes = 128 << 20;
constexpr int64_t kLongestHoldMs = 20'000;
constexpr int kRestPerWork = 20;  // A sample takes longer the more files there are.

bool IsNearAnEdge(const SpaceReport& report) {
  return report.data() + kNearBytes > report.limit ||
         report.volume.free < report.volume.budget().reserve() + kNearBytes;
}

void LogChange(Room room, const SpaceReport& report) {
  if (room == Room::kEnough) return Log(LogLevel::kNotice, "There is room on the disk again");
  Log(LogLevel::kWarning, "Refusing writes that add data: it takes {} bytes, maxdisk is {}, and the disk has {} free",
      report.data(), report.limit, report.volume.free);
}

}  // namespace

std::chrono::milliseconds SpaceMonitor::Sample(uint64_t maxdisk, EvictionPolicy policy) {
  const MutexLock sampling(sampling_mutex_);
  const int64_t started_us = SteadyUs();
  Disk& disk = engine_.disk;
  SpaceReport next = report();
  const bool was_stalled = next.pressure.is_stalled();
  next.volume = disk.volume().Measure();
  const uint64_t most = next.volume.budget().default_limit();
  next.limit = maxdisk != 0 ? maxdisk : most - std::min(most, engine_.journal.backlog().bytes());
  const Reclaimer::Estimate estimate = reclaimer_.Measure();
  next.stored = estimate.stored;
  next.reclaimable = std::min(estimate.reclaimable, estimate.stored);
  next.pressure = disk.Pressure();
  next.stalls += !was_stalled && next.pressure.is_stalled();
  next.stalled_us += was_stalled ? started_us - sampled_at_us_ : 0;
  sampled_at_us_ = started_us;
  {
    const MutexLock lock(report_mutex_);
    report_ = next;
  }

  const Room found = RoomIn(next, policy);
  const bool holds_growth = ShouldHoldGrowth(found, policy);
  const Room room = holds_growth ? Room::kEnough : found;
  if ((room == Room::kEnough) != (headroom_.room() == Room::kEnough)) LogChange(room, next);
  headroom_.Set(room, holds_growth);
  disk.volume().TendBallast(next.volume);
  const std::chrono::milliseconds rest(kRestPerWork * (SteadyUs() - started_us) / 1000);
  return IsNearAnEdge(next) ? std::clamp(rest, 10ms, 50ms) : std::clamp(rest, 100ms, 1000ms);
}

SpaceReport SpaceMonitor::report() const {
  const MutexLock lock(report_mutex_);
  return report_;
}

Room SpaceMonitor::RoomIn(const SpaceReport& report, EvictionPolicy policy) const {
  const uint64_t reserve = report.volume.budget().reserve();
  if (report.volume.free < reserve / 2) return Room::kReserveSpent;
  if (report.volume.free < reserve) return Room::kInReserve;
  return report.excess() > 0 && !HasEvictableKeys(policy) ? Room::kOverLimit : Room::kEnough;
}

bool SpaceMonitor::ShouldHoldGrowth(Room room, EvictionPolicy policy) {
  const int64_t now_ms = clock_.NowMs();
  if (room < Room::kInReserve) had_room_at_ms_ = now_ms;
  return room >= Room::kInReserve && now_ms - had_room_at_ms_ < kLongestHoldMs && HasEvictableKeys(policy);
}

bool SpaceMonitor::HasEvictableKeys(EvictionPolicy policy) const {
  if (policy == EvictionPolicy::kNone) return false;
  for (DbIndex db = 0; db < engine_.catalog.databases(); ++db) {
    const KeyCounts counts = engine_.catalog.Counts(db);
    if ((IsVolatile(policy) ? counts.keys_with_deadline : counts.keys) > 0) return true;
  }
  return false;
}

}  // namespace scoria
