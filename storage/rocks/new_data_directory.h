#pragma once

#include <string>

#include "storage/rocks/data_directory.h"

namespace scoria {

// Fills a data directory all at once: the data is built aside, and until Publish the directory holds none.
class NewDataDirectory {
 public:
  // Throws StorageError if it holds data already.
  explicit NewDataDirectory(const std::string& path);

  // Laid out as a data directory, with an empty folder of rows.
  const std::string& staging_path() const { return staging_.path(); }
  // The files must be synced and closed.
  void Publish() const;

 private:
  DataDirectory target_;
  ScratchFolder staging_;
};

}  // namespace scoria
