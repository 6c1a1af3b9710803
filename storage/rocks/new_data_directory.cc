#include "storage/rocks/new_data_directory.h"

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
  target_.AcceptRows(staging_path());
  target_.InstallAcceptedRows(staging_path());
}

}  // namespace scoria
