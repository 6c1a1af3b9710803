#include "storage/maintenance/reclaimer.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>

#include "base/clock.h"
#include "storage/engine/engine.h"
#include "storage/rocks/tombstone_hints.h"

namespace scoria {
namespace {

constexpr int kRestPerWorkWhenBusy = 9;

// Less garbage than this is not worth a compaction. On a busy server RocksDB's own will soon come by.
constexpr uint64_t kMinBytesWhenIdle = 256 << 10;
constexpr uint64_t kMinBytesWhenBehind = 8 << 20;
constexpr uint64_t kMinBytesWhenBusy = 256 << 20;
constexpr uint64_t kMaxBytesRewrittenPerByteFreed = 8;
constexpr uint64_t kMaxBytesRewrittenPerByteFreedWhenTight = 32;

// About as many bytes are rewritten in the time that a cursor takes over a tombstone, and that a compaction takes to
// start. Compacting once readers have lost that much costs at most twice what the best choice in hindsight would have.
constexpr uint64_t kBytesRewrittenPerSkip = 128;
constexpr uint64_t kBytesRewrittenPerCompaction = 4 << 20;

}  // namespace

bool Reclaimer::Step(Urgency urgency) {
  const MutexLock lock(mutex_);
  const uint64_t transactions = engine_.committer.totals().transactions;  // Which leaves out our own.
  const bool busy = std::exchange(transactions_, transactions) != transactions;
  if (std::exchange(space_is_tight_, urgency.tight) != urgency.tight || busy) settled_ = false;
  const int64_t started_us = SteadyUs();
  // The rest after a long pass is long too, and ends as soon as the clients fall quiet.
  const int rest_per_work = urgency.behind ? 0 : urgency.tight ? 1 : kRestPerWorkWhenBusy;
  const bool resting = started_us - worked_until_us_ < rest_per_work * worked_us_;
  const std::vector<RowRange> slow_ranges = TakeRangesThatSlowReads();
  if ((busy ? resting : settled_) && slow_ranges.empty()) return false;

  // The pass comes first, because it moves the garbage horizon, and no later tombstone can be dropped.
  bool compacted = Pass(!busy || urgency.tight ? kMinBytesWhenIdle
                        : urgency.behind       ? kMinBytesWhenBehind
                                               : kMinBytesWhenBusy);
  for (const RowRange& rows : slow_ranges) engine_.disk.Compact(rows);
  compacted |= !slow_ranges.empty();
  settled_ = !busy && !compacted;
  // A log file stays for as long as any memtable holds a row from it.
  flush_owed_ |= compacted || urgency.tight;
  if ((!busy || (urgency.tight && urgency.behind)) && std::exchange(flush_owed_, false)) engine_.disk.FlushMemtables();
  worked_until_us_ = SteadyUs();
  worked_us_ = worked_until_us_ - started_us;
  return compacted;
}

void Reclaimer::ReclaimAll() {
  const MutexLock lock(mutex_);
  surveyor_.Survey();
  for (const Family family : kFamilies) engine_.disk.Compact(RowsOf(family));
  surveyor_.Survey();  // Removes the records that have nothing left to condemn.
  engine_.committer.WaitUntilAllApplied();
  engine_.disk.Compact(RowsOf(Family::kSystem));
}

void Reclaimer::Cancel() try {
  surveyor_.set_cancelled(true);
  engine_.disk.CancelCompactions();
} catch (const Superseded&) {  // NOLINT(bugprone-empty-catch): a full sync has cancelled them already.
}

void Reclaimer::Suspend(absl::FunctionRef<void()> replace_rows) {
  Cancel();
  const MutexLock lock(mutex_);
  settled_ = false;
  const absl::Cleanup resume = [this] {
    surveyor_.set_cancelled(false);
    engine_.disk.AllowCompactions();
  };
  surveyor_.Suspend(replace_rows);
}

bool Reclaimer::Pass(uint64_t min_bytes) {
  const Surveyor::FindingsByFamily findings = surveyor_.Survey();
  bool compacted = false;
  for (const Family family : kFamilies) {
    const Surveyor::Findings& condemned = findings[static_cast<size_t>(family)];
    for (const Garbage& stretch : condemned.large) compacted |= CompactIfWorthwhile(stretch, min_bytes);
    const FamilyUsage usage = engine_.disk.Usage(family);
    Garbage all{.bytes = condemned.rest.bytes + BytesUnderTombstones(usage), .hull = RowsOf(family)};
    // Overwritten values are left to RocksDB's own compactions, unless their room is needed.
    if (space_is_tight_) all.bytes = std::max(all.bytes, surveyor_.BytesInDoubt(family, usage));
    compacted |= CompactIfWorthwhile(condemned.rest, min_bytes) || CompactIfWorthwhile(all, min_bytes);
  }
  engine_.committer.WaitUntilAllApplied();
  return compacted;
}

bool Reclaimer::CompactIfWorthwhile(const Garbage& garbage, uint64_t min_bytes) {
  if (garbage.bytes < min_bytes || surveyor_.cancelled()) return false;
  const uint64_t ratio = space_is_tight_ ? kMaxBytesRewrittenPerByteFreedWhenTight : kMaxBytesRewrittenPerByteFreed;
  if (BytesToRewrite(garbage.hull) > garbage.bytes * ratio) return false;
  engine_.disk.Compact(garbage.hull);
  // A flushed keyspace's entries are spread all through `expiry`. Any that outlive its record go to the sweeper.
  if (FamilyOf(garbage.hull.begin) == Family::kMetadata) engine_.disk.Compact(RowsOf(Family::kExpiry));
  return true;
}

std::vector<RowRange> Reclaimer::TakeRangesThatSlowReads() {
  return engine_.disk.tombstone_hints().Take([this](const TombstoneHints::Hint& hint) {
    const uint64_t lost = hint.skipped * kBytesRewrittenPerSkip;
    return lost > kBytesRewrittenPerCompaction && lost > BytesToRewrite(hint.rows);
  });
}

uint64_t Reclaimer::BytesToRewrite(const RowRange& rows) const {
  const Disk& disk = engine_.disk;
  return std::min(disk.Usage(FamilyOf(rows.begin)).bytes, disk.ApproximateBytes(rows) + kOverhangBytes);
}

}  // namespace scoria
