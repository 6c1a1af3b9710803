#include "storage/maintenance/reclaimer.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>

#include "base/clock.h"
#include "storage/engine/catalog.h"
#include "storage/log/committer.h"
#include "storage/rocks/disk.h"

namespace scoria {
namespace {

constexpr std::chrono::milliseconds kPause = std::chrono::seconds(1);
constexpr std::chrono::milliseconds kPauseWhenTight(100);  // Writers may be waiting for room.
constexpr int kRestPerWorkWhenBusy = 9;

// Less garbage than this is not worth a compaction. On a busy server RocksDB's own will soon come by.
constexpr uint64_t kMinBytesWhenIdle = 256 << 10;
constexpr uint64_t kMinBytesWhenBusy = 256 << 20;
// Compacting a range rewrites whole files, which reach about this far beyond it.
constexpr uint64_t kOverhangBytes = 128 << 20;
constexpr uint64_t kMaxBytesRewrittenPerByteFreed = 8;
constexpr uint64_t kMaxBytesRewrittenPerByteFreedWhenTight = 32;

RowRange RowsTagged(SystemTag tag) { return RowsStartingWith(SystemRowKey(tag)); }

// Takes each tombstone to hide one row of average size.
uint64_t BytesUnderTombstones(const FamilyUsage& usage) {
  if (usage.tombstones == 0) return 0;
  const uint64_t values = std::max(usage.entries - std::min(usage.entries, usage.tombstones), usage.tombstones);
  return static_cast<uint64_t>(__uint128_t{usage.bytes} * usage.tombstones / values);
}

// The number of keys is exact, so in `metadata` every other row is known to be deleted, overwritten or flushed.
uint64_t BytesNotOfKeys(const FamilyUsage& usage, const Catalog& catalog) {
  uint64_t keys = 0;
  for (DbIndex db = 0; db < catalog.databases(); ++db) keys += catalog.LoggedCounts(db).keys;
  const uint64_t values = usage.entries - std::min(usage.entries, usage.tombstones);
  return keys >= values ? 0 : static_cast<uint64_t>(__uint128_t{usage.bytes} * (values - keys) / values);
}

}  // namespace

std::chrono::milliseconds Reclaimer::Step(bool space_is_tight) {
  const MutexLock lock(mutex_);
  const uint64_t transactions = committer_.totals().transactions;  // Which leaves out our own.
  const bool busy = std::exchange(transactions_, transactions) != transactions;
  if (std::exchange(space_is_tight_, space_is_tight) != space_is_tight) settled_ = false;
  const std::chrono::milliseconds pause = space_is_tight ? kPauseWhenTight : kPause;
  const int64_t started_us = SteadyUs();
  // The rest after a long pass is long too, so it is taken in pauses, and ends as soon as the clients fall quiet.
  const bool resting = started_us - worked_until_us_ < (space_is_tight ? 1 : kRestPerWorkWhenBusy) * worked_us_;
  settled_ &= !busy;
  if (busy ? resting : settled_) return pause;

  const bool compacted = Pass(busy && !space_is_tight ? kMinBytesWhenBusy : kMinBytesWhenIdle);
  settled_ = !busy && !compacted;
  // A log file stays for as long as any memtable holds a row from it.
  flush_owed_ |= compacted || space_is_tight;
  if (!busy && std::exchange(flush_owed_, false)) disk_.FlushMemtables();
  worked_until_us_ = SteadyUs();
  worked_us_ = worked_until_us_ - started_us;
  return pause;
}

Reclaimer::Estimate Reclaimer::Measure() const {
  Estimate estimate{.reclaimable = unsurveyed_bytes_};
  estimate.reclaimable += dead_bytes_;
  for (const Family family : kFamilies) {
    const FamilyUsage usage = disk_.Usage(family);
    estimate.stored += usage.bytes;
    estimate.reclaimable += family == Family::kMetadata ? BytesNotOfKeys(usage, catalog_) : BytesUnderTombstones(usage);
  }
  return estimate;
}

void Reclaimer::ReclaimAll() {
  const MutexLock lock(mutex_);
  AdvanceGarbageHorizon();
  for (const Family family : kFamilies) disk_.Compact(RowsOf(family));
  Pass(UINT64_MAX);  // Removes the records that have nothing left to condemn.
  disk_.SetGarbageHorizon(nullptr);
  disk_.Compact(RowsOf(Family::kSystem));
}

void Reclaimer::Cancel() try {
  cancelled_ = true;
  disk_.CancelCompactions();
} catch (const Superseded&) {  // NOLINT(bugprone-empty-catch): a full sync has cancelled them already.
}

void Reclaimer::Suspend(absl::FunctionRef<void()> replace_rows) {
  Cancel();
  const MutexLock lock(mutex_);
  settled_ = false;
  dead_bytes_ = unsurveyed_bytes_ = 0;
  const absl::Cleanup resume = [this] {
    cancelled_ = false;
    disk_.AllowCompactions();
  };
  replace_rows();
}

bool Reclaimer::Pass(uint64_t min_bytes) {
  compacted_ = false;
  const uint64_t noted = unsurveyed_bytes_;
  const GarbageByFamily dead = AdvanceGarbageHorizon() ? Survey(min_bytes) : GarbageByFamily{};
  uint64_t surveyed = 0;
  for (const Family family : kFamilies) surveyed += HoldsObjects(family) ? dead[static_cast<size_t>(family)].bytes : 0;
  dead_bytes_ = surveyed;
  unsurveyed_bytes_ -= noted;
  for (const Family family : kFamilies) {
    const Garbage& condemned = dead[static_cast<size_t>(family)];
    const FamilyUsage usage = disk_.Usage(family);
    Garbage all{.bytes = condemned.bytes + BytesUnderTombstones(usage), .hull = RowsOf(family)};
    // Overwritten values are left to RocksDB's own compactions, unless their room is needed.
    if (space_is_tight_ && family == Family::kMetadata)
      all.bytes = std::max(all.bytes, BytesNotOfKeys(usage, catalog_));
    const bool compacted = CompactIfWorthwhile(condemned, min_bytes) || CompactIfWorthwhile(all, min_bytes);
    if (compacted && HoldsObjects(family)) dead_bytes_ -= condemned.bytes;
  }
  committer_.WaitUntilAllApplied();
  return compacted_;
}

// Lets the filters act on every death so far. Returns false if there is none on record.
bool Reclaimer::AdvanceGarbageHorizon() {
  committer_.WaitUntilAllApplied();
  for (auto record = disk_.Scan(RowsTagged(SystemTag::kDeadKeyspace)); record.valid() && !cancelled_; record.Next()) {
    RecordDeathsIn(LastIdInSystemRow(record.key()));
  }
  committer_.WaitUntilAllApplied();
  if (!disk_.Scan(RowsTagged(SystemTag::kDeadKeyspace)).valid() &&
      !disk_.Scan(RowsTagged(SystemTag::kDeadObject)).valid()) {
    disk_.SetGarbageHorizon(nullptr);
    return false;
  }
  // The snapshot comes before the sync, so that no crash can undo a death in it (invariant I7).
  auto snapshot = disk_.TakeSnapshot();
  committer_.Sync();
  disk_.SetGarbageHorizon(std::move(snapshot));
  return true;
}

void Reclaimer::RecordDeathsIn(KeyspaceId keyspace) {
  auto object = disk_.Scan(RowsStartingWith(SystemRowKey(SystemTag::kObject, keyspace)));
  for (; object.valid() && !cancelled_; object.Next()) {
    Commit(
        {{Row::Absent(object.key()), Row(SystemRowKey(SystemTag::kDeadObject, LastIdInSystemRow(object.key())), {})}});
  }
}

Reclaimer::GarbageByFamily Reclaimer::Survey(uint64_t min_bytes) {
  std::vector<Family> object_families;
  for (const Family family : kFamilies) {
    if (HoldsObjects(family)) object_families.push_back(family);
  }
  GarbageByFamily garbage;
  SurveyRecords(SystemTag::kDeadObject, object_families, min_bytes, garbage);
  SurveyRecords(SystemTag::kDeadKeyspace, {{Family::kMetadata}}, min_bytes, garbage);
  return garbage;
}

// Removes the records whose rows are gone, compacts the ranges that are worth it alone, and adds up the others.
void Reclaimer::SurveyRecords(SystemTag tag, std::span<const Family> families, uint64_t min_bytes,
                              GarbageByFamily& garbage) {
  // A record is written no earlier than its rows, so these looks at the families must come after this at the records.
  DiskCursor record = disk_.Scan(RowsTagged(tag));
  std::vector<Family> in_use;
  std::ranges::copy_if(families, std::back_inserter(in_use), [&](Family f) { return disk_.Usage(f).entries > 0; });

  for (; record.valid() && !cancelled_; record.Next()) {
    const uint64_t id = LastIdInSystemRow(record.key());
    bool has_rows =
        tag == SystemTag::kDeadKeyspace && disk_.Scan(RowsStartingWith(SystemRowKey(SystemTag::kObject, id))).valid();
    for (const Family family : in_use) {
      const RowRange rows = RowsStartingWith(RowPrefix(family, id));
      if (!disk_.Scan(rows).valid()) continue;
      has_rows = true;
      const Garbage own{.bytes = disk_.ApproximateBytes(rows), .hull = rows};
      if (CompactIfWorthwhile(own, std::max(min_bytes, kOverhangBytes))) continue;
      Garbage& total = garbage[static_cast<size_t>(family)];
      total.bytes += own.bytes;
      if (total.hull.begin.empty()) total.hull.begin = rows.begin;
      total.hull.end = rows.end;
    }
    if (!has_rows) Commit({{Row::Absent(record.key())}});
  }
}

bool Reclaimer::CompactIfWorthwhile(const Garbage& garbage, uint64_t min_bytes) {
  if (garbage.bytes < min_bytes || cancelled_) return false;
  const Family family = FamilyOf(garbage.hull.begin);
  const uint64_t rewritten = std::min(disk_.Usage(family).bytes, disk_.ApproximateBytes(garbage.hull) + kOverhangBytes);
  const uint64_t ratio = space_is_tight_ ? kMaxBytesRewrittenPerByteFreedWhenTight : kMaxBytesRewrittenPerByteFreed;
  if (rewritten > garbage.bytes * ratio) return false;
  disk_.Compact(garbage.hull);
  // A flushed keyspace's entries are spread all through `expiry`. Any that outlive its record go to the sweeper.
  if (family == Family::kMetadata) disk_.Compact(RowsOf(Family::kExpiry));
  compacted_ = true;
  return true;
}

void Reclaimer::Commit(std::span<const Row> rows) {
  committer_.WaitForRoom();
  committer_.CommitLocally(rows);
}

}  // namespace scoria
