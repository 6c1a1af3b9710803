#pragma once

#include <string>

#include "base/file.h"

namespace scoria {

// The directory that `dir` names, created if need be, and held against other processes while this lives.
//
//   rocksdb/             the rows, and the backlog for replicas
//   checkpoints/NAME/    each laid out as a data directory itself
//   .scoria-scratch/     the work of a restore, a repair or a full sync, which opening removes
class DataDirectory {
 public:
  // Throws StorageError.
  explicit DataDirectory(const std::string& path);

  static bool HoldsData(const std::string& directory);

  const std::string& path() const { return path_; }  // Absolute.
  static std::string RowsPath(const std::string& directory) { return directory + "/rocksdb"; }
  std::string checkpoints_path() const { return path_ + "/checkpoints"; }
  std::string scratch_path() const { return path_ + "/.scoria-scratch"; }

 private:
  std::string path_;
  File lock_;
};

// The directory's scratch folder, which exists while this does.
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
