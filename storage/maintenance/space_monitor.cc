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
// Beyond half of the data, this much of dead objects ends the reclaimer's rests; beyond all of it, stops writers.
constexpr uint64_t kDeadBytesThatHurry = 64 << 20;
constexpr uint64_t kDeadBytesThatHold = 256 << 20;

bool IsNearAnEdge(const SpaceReport& report) {
  return report.data + kNearBytes > report.limit || report.volume.free < report.volume.budget().reserve() + kNearBytes;
}

void LogChange(Room room, const SpaceReport& report) {
  if (room == Room::kEnough) return Log(LogLevel::kNotice, "There is room on the disk again");
  Log(LogLevel::kWarning, "Refusing writes that add data: it takes {} bytes, maxdisk is {}, and the disk has {} free",
      report.data, report.limit, report.volume.free);
}

}  // namespace

Reclaimer::Urgency SpaceReport::urgency() const {
  return {.tight = stored - stored / 8 > limit || volume.free < volume.budget().reserve() / 2 * 3,
          .behind = writers_wait || dead > data / 2 + kDeadBytesThatHurry};
}

std::chrono::milliseconds SpaceMonitor::Sample(uint64_t maxdisk, EvictionPolicy policy) {
  const MutexLock sampling(sampling_mutex_);
  const int64_t started_us = SteadyUs();
  Disk& disk = engine_.disk;
  SpaceReport next = report();
  const bool was_stalled = next.pressure.is_stalled();
  next.volume = disk.volume().Measure();
  const uint64_t most = next.volume.budget().default_limit();
  const uint64_t backlogs = engine_.journal.backlog().bytes() + engine_.commands.backlog().bytes();
  next.limit = maxdisk != 0 ? maxdisk : most - std::min(most, backlogs);
  const Surveyor::Estimate estimate = surveyor_.Measure();
  if (estimate.stored < next.stored) hopeful_at_ms_ = clock_.NowMs();
  next.stored = estimate.stored;
  next.data = estimate.data;
  next.dead = estimate.dead;
  next.pressure = disk.Pressure();
  next.stalls += !was_stalled && next.pressure.is_stalled();
  next.stalled_us += was_stalled ? started_us - sampled_at_us_ : 0;
  sampled_at_us_ = started_us;

  const Room found = RoomIn(next, policy);
  const bool room_is_coming = RoomIsComing(next, found, policy);
  const Room room = room_is_coming ? Room::kEnough : found;
  next.writers_wait = (GarbageHasRunAway(next) && room == Room::kEnough) || room_is_coming;
  {
    const MutexLock lock(report_mutex_);
    report_ = next;
  }
  if ((room == Room::kEnough) != (headroom_.room() == Room::kEnough)) LogChange(room, next);
  headroom_.Set(room, next.writers_wait);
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

// Whether a disk that is into its reserve will come out of it: because its data would fit, or can be evicted.
bool SpaceMonitor::RoomIsComing(const SpaceReport& report, Room room, EvictionPolicy policy) {
  const int64_t now_ms = clock_.NowMs();
  if (room < Room::kInReserve) hopeful_at_ms_ = now_ms;
  if (room < Room::kInReserve || now_ms - hopeful_at_ms_ >= kLongestHoldMs) return false;
  const DiskBudget budget = report.volume.budget();
  return (report.excess() == 0 && report.data + budget.reserve() + budget.ballast() < budget.capacity) ||
         HasEvictableKeys(policy);
}

// The ceiling is twice the data. But when much data is deleted it comes down only as fast as the reclaimer makes room,
// or whoever writes after a FLUSHALL would wait for all of that work.
bool SpaceMonitor::GarbageHasRunAway(const SpaceReport& report) {
  const uint64_t level = report.data + report.dead;
  ceiling_ = std::max(2 * report.data, std::min(ceiling_, 2 * level));
  return level > ceiling_ + kDeadBytesThatHold;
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
