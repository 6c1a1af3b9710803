// A directory of backups that share their files.
//
//   backups/ID          a manifest: the name, size and checksum of each file of a checkpoint
//   files/CHECKSUM      the bytes of a file, stored once however many backups have it
//   unfinished          the file being written
//
// Nothing gets its name until it is whole and synced, and a manifest gets its name last. So a backup exists entirely or
// not at all, and whatever stops one can only leave files that no manifest names.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/progress.h"
#include "encoding/backup_manifest.h"

namespace scoria {

// From 1, in order of age.
using BackupId = uint64_t;

// Failures are std::runtime_error: CorruptData for a damaged backup.
class Repository {
 public:
  enum class Access {
    kList,   // Takes no lock, and so is only for ids and manifests.
    kRead,   // Keeps writers out.
    kWrite,  // Keeps readers out too, and creates the repository if need be.
  };

  struct Added {
    BackupId id = 0;
    uint64_t bytes = 0;
    uint64_t copied_bytes = 0;
  };

  Repository(const std::string& path, Access access);

  std::vector<BackupId> Ids() const;  // Oldest first.
  BackupManifest Manifest(BackupId id) const;

  // `checkpoint` is a data directory that nothing is writing to. The backup is durable when this returns.
  Added Add(const std::string& checkpoint, int64_t time_ms, const Progress& progress = IgnoreProgress);
  // Removes all but the newest `keep` backups, or none if it is 0, and then the files that no backup has.
  void Prune(uint64_t keep);

  // Reads every byte of every backup, and returns the problems in words.
  std::vector<std::string> Verify(const Progress& progress = IgnoreProgress) const;
  // Fills a data directory that holds no data. If this fails or is stopped, it still holds none.
  void Restore(BackupId id, const std::string& directory, const Progress& progress = IgnoreProgress) const;

 private:
  std::string backups_path() const { return path_ + "/backups"; }
  std::string files_path() const { return path_ + "/files"; }
  std::string unfinished_path() const { return path_ + "/unfinished"; }
  std::string PathOf(BackupId id) const { return backups_path() + "/" + std::to_string(id); }
  std::string PathOf(const BackupFile& file) const { return files_path() + "/" + file.checksum; }
  bool Has(const BackupFile& file) const;
  BackupId Publish(const BackupManifest& manifest);

  std::string path_;
  File directory_;
};

}  // namespace scoria
