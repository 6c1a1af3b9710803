// What a repository can restore, worked out from the names of its segments and the positions of its backups.
//
// Segments of one era that follow without a hole form a run. A run grows out of a backup that lies within it, or out of
// another run: at its end after a restart, and from its middle after a failover that lost writes or a restore. So runs
// form trees, and restoring is a path from a backup to an instant. A backup that is in no run is one by itself.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "storage/backup/repository.h"

namespace scoria {

inline constexpr int64_t kLatest = INT64_MAX;  // As an instant.

struct BackupPoint {
  BackupId id = 0;
  int64_t time_us = 0;
  HistoryPosition position;
};

struct RestorePlan {
  struct Step {
    Segment segment;
    uint64_t start = 0;  // The offsets of the part to apply.
    uint64_t end = 0;
  };

  BackupPoint base;
  std::vector<Step> steps;
  int64_t until_us = kLatest;           // The last step may have later records, which are left out.
  int64_t reached_us = 0;               // The same, or the instant that the latest turns out to be.
  std::optional<Segment> witness;       // An empty one, which says that nothing more happened by then.
  std::string era;                      // That it ends in.
  std::vector<std::string> rival_eras;  // Of other servers that were archiving at that instant.
};

class Timeline {
 public:
  struct Range {
    int64_t from_us;  // Both can be restored.
    int64_t until_us;
    std::string era;
  };

  // Records that the archive lacks.
  struct Gap {
    int64_t after_us;
    int64_t before_us;
    bool is_recorded;  // The server could not send them. Otherwise they have gone from the repository.

    std::string Describe() const;
  };

  Timeline(std::vector<BackupPoint> backups, std::vector<Segment> segments);
  // Leaves out the backups whose manifests are damaged, and any but `only`.
  static Timeline Of(const Repository& repository, std::optional<BackupId> only = std::nullopt);

  std::vector<Range> Ranges() const;  // In order of time.
  std::vector<Gap> Gaps() const;
  // Returns nothing if the instant is in no range. Where servers overlapped it follows the one that took over, unless
  // `era` is the start of another's id.
  std::optional<RestorePlan> Plan(int64_t until_us, std::string_view era = "") const;
  // Together with all that is more recent, these keep every instant from `since_us` on restorable.
  std::vector<RestorePlan> PlansSince(int64_t since_us) const;

  // The furthest offset of `era`, up to `limit`, that segments reach.
  struct Reach {
    uint64_t offset;
    std::optional<uint64_t> needs_backup_from;  // Where their run starts, unless a backup leads to it.
  };
  std::optional<Reach> ReachOf(const std::string& era, uint64_t limit) const;
  const std::vector<BackupPoint>& backups() const { return backups_; }  // Newest first.

 private:
  struct Run {
    HistoryPosition origin;
    std::string era;
    uint64_t end = 0;
    int64_t began_us = 0;
    int64_t until_us = 0;
    std::vector<Segment> segments;
    std::vector<BackupPoint> backups;  // Newest first.
    bool follows_gap = false;

    bool Contains(const HistoryPosition& position) const;
  };

  void AddSegment(Segment segment);
  void AddBackup(const BackupPoint& backup);
  const Run* ParentOf(const Run& run) const;
  std::optional<int64_t> RestorableFrom(const Run& run) const;
  std::optional<RestorePlan> PathTo(const Run& run, uint64_t end, int64_t until_us) const;
  std::optional<RestorePlan> PlanIn(const Run& run, int64_t until_us) const;

  std::vector<BackupPoint> backups_;
  std::vector<Run> runs_;  // In the order that they began.
};

}  // namespace scoria
