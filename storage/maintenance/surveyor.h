// Tells data from garbage, for the reclaimer and for the disk budget.
//
// A dead object or a flushed keyspace has one record in `system`, and compaction filters drop its rows on the strength
// of that record. A survey lets the filters see the records so far, measures what those condemn and what they leave,
// and removes the records whose rows have gone. Deleted and overwritten rows are estimated from RocksDB's counts.
#pragma once

#include <absl/functional/function_ref.h>

#include <array>
#include <atomic>
#include <span>
#include <vector>

#include "base/mutex.h"
#include "encoding/row_key.h"
#include "storage/rocks/disk_cursor.h"
#include "storage/rocks/row.h"
#include "storage/rocks/usage.h"

namespace scoria {

class Engine;

// Some dead rows of one family, and the least range that covers them.
struct Garbage {
  uint64_t bytes = 0;
  RowRange hull;
};

// Compacting a range rewrites whole files, which reach about this far beyond it.
inline constexpr uint64_t kOverhangBytes = 128 << 20;

// Takes each tombstone to hide one row of average size.
uint64_t BytesUnderTombstones(const FamilyUsage& usage);

// Thread-safe.
class Surveyor {
 public:
  explicit Surveyor(Engine& engine);

  // The condemned rows of one family.
  struct Findings {
    std::vector<Garbage> large;  // Each is unbroken by live rows, and larger than the overhang.
    Garbage rest;
    uint64_t live_file_bytes = 0;
    uint64_t seeks = 0;  // What it cost to find out.
  };
  using FindingsByFamily = std::array<Findings, kFamilies.size()>;
  FindingsByFamily Survey();
  // Surveys if objects have died since the last survey, and that was long enough ago. A compaction can keep the
  // reclaimer from its own for minutes, and until there is one, no new object counts as data.
  void Refresh(bool urgent);

  struct Estimate {
    uint64_t stored = 0;
    // A lower bound. What may be garbage is left out until a survey or a compaction has shown that it is not.
    uint64_t data = 0;
    uint64_t dead = 0;  // In files: the rows of dead objects, and of those that may have died since the last survey.
  };
  // Does not wait for a survey.
  Estimate Measure();
  // Has an object that has just died count at once.
  void NoteDeadObject(uint64_t bytes) { unsurveyed_bytes_ += bytes; }
  // What may be deleted or overwritten rows, which only a compaction can settle.
  uint64_t BytesInDoubt(Family family, const FamilyUsage& usage) const;

  // Makes the survey in progress, and any later, return early.
  void set_cancelled(bool cancelled) { cancelled_ = cancelled; }
  bool cancelled() const { return cancelled_; }
  // Runs `replace_rows` between surveys, and forgets what was known of the old rows.
  void Suspend(absl::FunctionRef<void()> replace_rows);

 private:
  // What was last known of a family of objects.
  struct Standing {
    uint64_t live = 0;      // The bytes of live objects in files.
    uint64_t data = 0;      // The same, less any that they may have deleted or overwritten.
    uint64_t not_live = 0;  // At least the bytes of dead objects, in files and memtables.
  };
  static constexpr uint64_t kNeverSurveyed = UINT64_MAX;

  FindingsByFamily SurveyNow() ABSL_EXCLUSIVE_LOCKS_REQUIRED(survey_mutex_);
  DiskCursor Records(SystemTag tag) const;
  void RecordDeathsIn(KeyspaceId keyspace);
  // Returns true if any record is left.
  bool SurveyRecords(SystemTag tag, DiskCursor record, std::span<const Family> families, uint64_t next_id,
                     FindingsByFamily& findings);
  void Commit(std::span<const Row> rows);

  Engine& engine_;
  std::atomic<bool> cancelled_ = false;
  std::atomic<uint64_t> unsurveyed_bytes_ = 0;

  Mutex survey_mutex_;
  int64_t survey_took_us_ ABSL_GUARDED_BY(survey_mutex_) = 0;
  int64_t survey_ended_us_ ABSL_GUARDED_BY(survey_mutex_) = 0;

  Mutex standing_mutex_;
  std::array<Standing, kFamilies.size()> standing_ ABSL_GUARDED_BY(standing_mutex_);
  std::atomic<uint64_t> deaths_surveyed_ = kNeverSurveyed;  // Changed under the mutex.
};

}  // namespace scoria
