#pragma once

#include <string>

namespace scoria {

// The directory that `dir` names, created if need be, and held against other processes while this lives.
//
//   rocksdb/             the rows
//   checkpoints/NAME/    each laid out as a data directory itself
class DataDirectory {
 public:
  // Throws StorageError.
  explicit DataDirectory(const std::string& path);
  DataDirectory(const DataDirectory&) = delete;
  ~DataDirectory();

  const std::string& path() const { return path_; }  // Absolute.
  static std::string RowsPath(const std::string& directory) { return directory + "/rocksdb"; }
  std::string checkpoints_path() const { return path_ + "/checkpoints"; }

 private:
  std::string path_;
  int descriptor_ = -1;
};

// Makes the directory's entries durable. Throws StorageError.
void SyncDirectory(const std::string& path);

}  // namespace scoria
