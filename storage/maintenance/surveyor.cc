#include "storage/maintenance/surveyor.h"

#include <algorithm>

#include "base/clock.h"
#include "storage/engine/engine.h"

namespace scoria {
namespace {

// The records of a run of consecutive ids cost one seek, and stay until the rows of all of them have gone.
constexpr uint64_t kMaxIdsPerRun = 64;

constexpr int64_t kRefreshEveryUs = 2'000'000;
constexpr int64_t kRefreshEveryUsWhenUrgent = 100'000;
constexpr int kRestPerSurvey = 9;

uint64_t Less(uint64_t amount, uint64_t part) { return amount - std::min(amount, part); }
uint64_t Share(uint64_t bytes, uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : static_cast<uint64_t>(__uint128_t{bytes} * part / whole);
}

// The number of keys is exact, so in `metadata` every other value is known to be deleted, overwritten or flushed. Their
// size is not. It is the mean if all keys change alike, and that of the newest rows if a few keys change often.
uint64_t BytesNotOfKeys(const FamilyUsage& usage, const Catalog& catalog) {
  uint64_t keys = 0;
  for (DbIndex db = 0; db < catalog.databases(); ++db) keys += catalog.LoggedCounts(db).keys;
  const uint64_t values = Less(usage.entries, usage.tombstones + usage.edits);
  uint64_t excess = Less(values, keys);
  const uint64_t at_mean_size = Share(usage.bytes, excess, values);
  uint64_t at_newest_size = 0;
  for (const RowVolume& part : {usage.memtables, usage.overlapping}) {
    at_newest_size += Share(part.bytes, std::min(excess, part.entries), part.entries);
    excess = Less(excess, part.entries);
  }
  return std::max(at_mean_size, at_newest_size);
}

// Any row in a memtable, or in a file above another, may have overwritten one of its own size.
uint64_t DoubtfulFileBytes(const FamilyUsage& usage) {
  return std::max(BytesUnderTombstones(usage), usage.overlapping.bytes);
}

// Takes the dead ids in order, and measures one family's rows in stretches that are all dead or all live. Many ids have
// no rows here, so that a stretch often spans many runs.
class FamilySurvey {
 public:
  // Objects from `next_id` on are too new to be called live: their records of death may be out of sight.
  FamilySurvey(const Disk& disk, Family family, uint64_t next_id, Surveyor::Findings& findings)
      : disk_(disk), family_(family), next_id_(next_id), findings_(findings) {}

  // Returns true if any id from `first` up to `end` has rows.
  bool AddDead(uint64_t first, uint64_t end) {
    if (in_dead_stretch_ && FirstIdFrom(dead_end_) < first) EndDeadStretch();
    const bool has_rows = FirstIdFrom(first) < end;
    if (has_rows && !in_dead_stretch_) {
      EndLiveStretch(first);
      in_dead_stretch_ = true;
    }
    dead_end_ = end;
    return has_rows;
  }

  void Finish() {
    if (in_dead_stretch_) EndDeadStretch();
    EndLiveStretch(next_id_);
  }

 private:
  RowRange Rows(uint64_t first, uint64_t end) const { return {RowPrefix(family_, first), RowPrefix(family_, end)}; }

  uint64_t FirstIdFrom(uint64_t id) {
    if (!rows_) {
      rows_ = disk_.Scan({RowPrefix(family_, id), RowsOf(family_).end});
      ++findings_.seeks;
    } else if (rows_->valid() && IdInPrefix(rows_->key()) < id) {
      rows_->Seek(RowPrefix(family_, id));
      ++findings_.seeks;
    }
    return rows_->valid() ? IdInPrefix(rows_->key()) : UINT64_MAX;
  }

  // Live rows are measured for themselves, not as the remainder, which a compaction meanwhile would make too large.
  void EndLiveStretch(uint64_t end) {
    const uint64_t known_end = std::min(end, next_id_);
    if (start_ < known_end) findings_.live_file_bytes += disk_.ApproximateFileBytes(Rows(start_, known_end));
    start_ = end;
  }

  void EndDeadStretch() {
    const RowRange rows = Rows(start_, dead_end_);
    start_ = dead_end_;
    in_dead_stretch_ = false;
    const uint64_t bytes = disk_.ApproximateBytes(rows);
    if (bytes >= kOverhangBytes) return findings_.large.push_back({bytes, rows});
    Garbage& rest = findings_.rest;
    rest.bytes += bytes;
    if (rest.hull.begin.empty()) rest.hull.begin = rows.begin;
    rest.hull.end = rows.end;
  }

  const Disk& disk_;
  const Family family_;
  const uint64_t next_id_;
  Surveyor::Findings& findings_;
  std::optional<DiskCursor> rows_;
  uint64_t start_ = 0;  // Of the present stretch.
  bool in_dead_stretch_ = false;
  uint64_t dead_end_ = 0;
};

}  // namespace

uint64_t BytesUnderTombstones(const FamilyUsage& usage) {
  const uint64_t values = Less(usage.entries, usage.tombstones + usage.edits);
  return Share(usage.bytes, usage.tombstones, std::max(values, usage.tombstones));
}

Surveyor::Surveyor(Engine& engine) : engine_(engine) {
  const uint64_t deaths = engine.deaths();
  if (!Records(SystemTag::kDeadObject).valid() && !Records(SystemTag::kDeadKeyspace).valid()) deaths_surveyed_ = deaths;
}

uint64_t Surveyor::BytesInDoubt(Family family, const FamilyUsage& usage) const {
  if (family == Family::kMetadata) return BytesNotOfKeys(usage, engine_.catalog);
  return std::min(usage.bytes, usage.memtables.bytes + DoubtfulFileBytes(usage));
}

Surveyor::Estimate Surveyor::Measure() {
  // Held throughout, because what a survey has found is no bound on the garbage in an earlier usage.
  const MutexLock lock(standing_mutex_);
  Estimate estimate;
  for (const Family family : kFamilies) {
    const FamilyUsage usage = engine_.disk.Usage(family);
    uint64_t data = Less(usage.bytes, BytesInDoubt(family, usage));
    if (HoldsObjects(family)) {
      Standing& known = standing_[static_cast<size_t>(family)];
      if (engine_.deaths() == deaths_surveyed_) {  // So whatever has been added is live.
        known.live = std::max(known.live, Less(usage.file_bytes(), known.not_live));
        known.data = std::max(known.data, Less(data, known.not_live));
      }
      known.live = std::min(known.live, usage.file_bytes());
      data = known.data = std::min(known.data, data);
      estimate.dead += usage.file_bytes() - known.live;
    }
    estimate.stored += usage.bytes;
    estimate.data += data;
  }
  estimate.data = Less(estimate.data, unsurveyed_bytes_);
  return estimate;
}

Surveyor::FindingsByFamily Surveyor::Survey() {
  const MutexLock lock(survey_mutex_);
  return SurveyNow();
}

void Surveyor::Refresh(bool urgent) {
  const MutexLock lock(survey_mutex_);
  const int64_t rest_us = urgent ? std::max(kRefreshEveryUsWhenUrgent, survey_took_us_)
                                 : std::max(kRefreshEveryUs, kRestPerSurvey * survey_took_us_);
  if (engine_.deaths() != deaths_surveyed_ && SteadyUs() - survey_ended_us_ >= rest_us) SurveyNow();
}

void Surveyor::Suspend(absl::FunctionRef<void()> replace_rows) {
  const MutexLock surveying(survey_mutex_);
  replace_rows();
  const MutexLock lock(standing_mutex_);
  standing_ = {};
  deaths_surveyed_ = kNeverSurveyed;
  unsurveyed_bytes_ = 0;
}

Surveyor::FindingsByFamily Surveyor::SurveyNow() {
  if (cancelled_) return {};
  Disk& disk = engine_.disk;
  const int64_t started_us = SteadyUs();
  const uint64_t noted = unsurveyed_bytes_;
  const uint64_t next_id = engine_.catalog.next_id();
  engine_.committer.WaitUntilAllApplied();
  const uint64_t deaths = engine_.deaths();
  for (DiskCursor record = Records(SystemTag::kDeadKeyspace); record.valid() && !cancelled_; record.Next()) {
    RecordDeathsIn(LastIdInSystemRow(record.key()));
  }
  engine_.committer.WaitUntilAllApplied();

  DiskCursor dead_objects = Records(SystemTag::kDeadObject);
  DiskCursor dead_keyspaces = Records(SystemTag::kDeadKeyspace);
  if (dead_objects.valid() || dead_keyspaces.valid()) {
    // The snapshot comes before the sync, so that no crash can undo a death in it (invariant I7).
    auto snapshot = disk.TakeSnapshot();
    engine_.committer.Sync();
    disk.SetGarbageHorizon(std::move(snapshot));
  }

  // A record is written no earlier than its rows, so every look at a family must come after those at the records.
  std::array<FamilyUsage, kFamilies.size()> usage;
  std::vector<Family> in_use;
  for (const Family family : kFamilies) {
    if (!HoldsObjects(family)) continue;
    usage[static_cast<size_t>(family)] = disk.Usage(family);
    if (usage[static_cast<size_t>(family)].entries > 0) in_use.push_back(family);
  }
  FindingsByFamily findings;
  bool records_left = SurveyRecords(SystemTag::kDeadObject, std::move(dead_objects), in_use, next_id, findings);
  records_left |=
      SurveyRecords(SystemTag::kDeadKeyspace, std::move(dead_keyspaces), {{Family::kMetadata}}, next_id, findings);
  if (cancelled_) return {};
  if (!records_left) disk.SetGarbageHorizon(nullptr);  // A snapshot keeps later tombstones from being dropped.
  survey_ended_us_ = SteadyUs();
  survey_took_us_ = survey_ended_us_ - started_us;

  const MutexLock lock(standing_mutex_);
  standing_ = {};
  for (const Family family : in_use) {
    const auto index = static_cast<size_t>(family);
    const uint64_t live = findings[index].live_file_bytes;
    const bool has_dead_rows = !findings[index].large.empty() || !findings[index].rest.hull.begin.empty();
    standing_[index] = {.live = live,
                        .data = Less(live, DoubtfulFileBytes(usage[index])),
                        .not_live = has_dead_rows ? Less(usage[index].bytes, live) : 0};
  }
  deaths_surveyed_ = deaths;
  unsurveyed_bytes_ -= noted;
  return findings;
}

DiskCursor Surveyor::Records(SystemTag tag) const { return engine_.disk.Scan(RowsStartingWith(SystemRowKey(tag))); }

void Surveyor::RecordDeathsIn(KeyspaceId keyspace) {
  auto object = engine_.disk.Scan(RowsStartingWith(SystemRowKey(SystemTag::kObject, keyspace)));
  for (; object.valid() && !cancelled_; object.Next()) {
    Commit(
        {{Row::Absent(object.key()), Row(SystemRowKey(SystemTag::kDeadObject, LastIdInSystemRow(object.key())), {})}});
  }
}

bool Surveyor::SurveyRecords(SystemTag tag, DiskCursor record, std::span<const Family> families, uint64_t next_id,
                             FindingsByFamily& findings) {
  const Disk& disk = engine_.disk;
  std::vector<FamilySurvey> surveys;
  for (const Family family : families)
    surveys.emplace_back(disk, family, next_id, findings[static_cast<size_t>(family)]);

  bool records_left = false;
  while (record.valid() && !cancelled_) {
    const uint64_t first = LastIdInSystemRow(record.key());
    uint64_t end = first;
    for (; record.valid() && LastIdInSystemRow(record.key()) == end && end - first < kMaxIdsPerRun; ++end)
      record.Next();

    bool has_rows = tag == SystemTag::kDeadKeyspace &&
                    disk.Scan({SystemRowKey(SystemTag::kObject, first), SystemRowKey(SystemTag::kObject, end)}).valid();
    for (FamilySurvey& survey : surveys) has_rows |= survey.AddDead(first, end);
    records_left |= has_rows;
    if (has_rows) continue;
    std::vector<Row> spent;
    for (uint64_t id = first; id < end; ++id) spent.push_back(Row::Absent(SystemRowKey(tag, id)));
    Commit(spent);
  }
  for (FamilySurvey& survey : surveys) survey.Finish();
  return records_left;
}

void Surveyor::Commit(std::span<const Row> rows) {
  engine_.committer.WaitForRoom();
  engine_.committer.CommitLocally(rows);
}

}  // namespace scoria
