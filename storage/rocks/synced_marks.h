// What is known to have been synced, in the file SYNCED beside RocksDB's own. After a crash, this is what tells a torn
// tail, which is to be expected, from the loss of something that was promised. RocksDB's files cannot say: one that has
// been cut short looks just like one that was never longer.
//
//   SYNCED   group:u64 oldest_log:u64 flushed_sequence:u64 manifest:u64 manifest_bytes:u64 manifest_checksum:32
//            check:u64    (XXH3 of the rest)
//
// It is rewritten in place after each sync, and is not synced itself, so it costs no second fsync. A power cut can
// therefore leave it behind the truth, but never ahead.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "base/checksum.h"
#include "base/file.h"
#include "base/mutex.h"
#include "encoding/system_rows.h"

namespace scoria {

// RocksDB takes some kinds of damage in a MANIFEST for its end, so the size alone would not do.
struct ManifestMark {
  // Of the first `bytes` of the file, or as many as it has.
  static ManifestMark Of(const std::string& path, uint64_t number, uint64_t bytes = UINT64_MAX);

  uint64_t number = 0;
  uint64_t bytes = 0;
  std::string checksum = Checksum().Hex();
};

struct SyncedMarks {
  // Nothing if the file is missing or damaged.
  static std::optional<SyncedMarks> Read(const std::string& folder);

  GroupId group = 0;
  uint64_t oldest_log = 0;  // The number of the first log that holds synced bytes and has not been deleted, or 0.
  // RocksDB's number for the newest row in any table. A table forgets it once it is compacted to the last level.
  uint64_t flushed_sequence = 0;
  ManifestMark manifest;  // The last to be synced.
};

// Keeps the file up to date. Thread-safe. Only making one can throw: a mark that fails to advance is still true.
class SyncedMarksFile {
 public:
  SyncedMarksFile(const std::string& folder, const SyncedMarks& marks);

  void NoteGroup(GroupId group);
  void NoteManifest(ManifestMark manifest);
  void NoteFlushed(uint64_t sequence);
  void NoteLog(uint64_t number);
  void NoteLogDeleted(uint64_t number);

 private:
  void Save() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Mutex mutex_;
  File file_ ABSL_GUARDED_BY(mutex_);
  SyncedMarks marks_ ABSL_GUARDED_BY(mutex_);
  std::set<uint64_t> logs_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace scoria
