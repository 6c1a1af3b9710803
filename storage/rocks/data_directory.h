#pragma once

#include <string>

#include "base/file.h"

namespace scoria {

// Holds a directory against other processes while it lives. Throws StorageError.
class DirectoryLock {
 public:
  explicit DirectoryLock(const std::string& path);

 private:
  File directory_;
};

// The directory that `dir` names, created if need be, and held against other processes while this lives.
//
//   rocksdb/             the rows, and the backlog for replicas
//   rocksdb.new/         whole rows that are about to take their place, which opening finishes
//   checkpoints/NAME/    each laid out as a data directory itself
//   .scoria-scratch/     the work of a restore, a repair or a full sync, which opening removes
class DataDirectory {
 public:
  // Throws StorageError.
  explicit DataDirectory(const std::string& path);

  static bool HoldsData(const std::string& directory);

  const std::string& path() const { return path_; }  // Absolute.
  static std::string RowsPath(const std::string& directory) { return directory + "/rocksdb"; }
  // For a reader that must change nothing: the rows that opening the directory would find.
  static std::string NewestRowsPath(const std::string& directory);
  std::string checkpoints_path() const { return path_ + "/checkpoints"; }
  std::string scratch_path() const { return path_ + "/.scoria-scratch"; }

  // Replacing the rows takes two steps, because not every file system can exchange two names at once. The first takes
  // those of another data directory on the same file system, whose files are synced and closed. From then on they are
  // the data, whatever happens. The second needs the old rows to be closed, and leaves them in that other directory.
  void AcceptRows(const std::string& directory) const;
  void InstallAcceptedRows(const std::string& directory) const;

 private:
  std::string path_;
  DirectoryLock lock_;
};

// A new folder within the directory's scratch folder, which exists while this does.
class ScratchFolder {
 public:
  explicit ScratchFolder(const DataDirectory& directory);
  ScratchFolder(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace scoria
