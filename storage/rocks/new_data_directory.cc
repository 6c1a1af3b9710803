#include "storage/rocks/new_data_directory.h"

#include <filesystem>

#include "base/errors.h"
#include "base/text.h"

namespace scoria {
namespace {

DataDirectory OpenEmpty(const std::string& path) try {
  if (DataDirectory::HoldsData(path)) throw StorageError("it already holds data");
  return DataDirectory(path);
} catch (const StorageError& error) {
  throw StorageError("cannot fill the data directory " + Quote(path) + ": " + error.what());
}

}  // namespace

NewDataDirectory::NewDataDirectory(const std::string& path) : target_(OpenEmpty(path)), staging_(target_) {
  CreateDirectories(DataDirectory::RowsPath(staging_path()));
}

void NewDataDirectory::Publish() const {
  const std::string rows = DataDirectory::RowsPath(staging_path());
  SyncDirectory(rows);
  std::filesystem::rename(rows, DataDirectory::RowsPath(target_.path()));  // This replaces only an empty folder.
  SyncDirectory(target_.path());
}

}  // namespace scoria
