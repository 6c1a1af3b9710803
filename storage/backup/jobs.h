// What can be done with a repository. Each job throws std::runtime_error if it fails, and CorruptData if that is
// because of damage.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/progress.h"
#include "storage/backup/repository.h"
#include "storage/backup/timeline.h"

namespace scoria {

struct RecordOutline;

// ---- backup.cc ----

struct BackupRequest {
  std::string checkpoint;  // One that Checkpoints made.
  int64_t time_us = 0;     // By which it was complete.
  uint64_t keep = 0;       // As for Prune.
};

struct BackupResult {
  BackupId id = 0;
  uint64_t bytes = 0;
  uint64_t copied_bytes = 0;
  std::string unpruned;  // Why older backups are still there, if they are.
};

// Needs Access::kWrite. If this returns, the backup is durable and restores (invariant I12); only then does it prune.
// The one exception is a repository that is full: that is first cut down to `keep` backups that are read and found
// whole.
BackupResult BackUp(Repository& repository, const BackupRequest& request, const Progress& progress = IgnoreProgress);

// ---- prune.cc ----

// Keeps the newest `keep` backups that are whole, or all if it is 0, and whatever the archive's last hours need.
// Removes the rest, and the files that no backup has. `damaged` adds to the files that are marked so. Needs
// Access::kWrite, and throws StorageError while the repository is being read.
void Prune(Repository& repository, uint64_t keep, int64_t now_us, std::set<std::string> damaged = {});

// ---- verify.cc ----

struct Findings {
  std::vector<std::string> problems;  // In words.
  std::vector<std::string> remarks;   // On what is no damage.
  std::set<std::string> damaged_files;
};

// Reads every byte of every backup and segment, and marks damaged files for the next backup to replace.
Findings Verify(Repository& repository, const Progress& progress = IgnoreProgress);

// Reads a segment, and checks each of its records.
std::vector<RecordOutline> OutlineSegment(const Repository& repository, const Segment& segment);

// ---- restore.cc ----

// Fills a data directory that holds no data. If this fails or is stopped it still holds none, and the next try keeps
// the files that have arrived.
void Restore(const Repository& repository, const RestorePlan& plan, const std::string& directory,
             const Progress& progress = IgnoreProgress);

}  // namespace scoria
