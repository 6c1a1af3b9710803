#include "storage/rocks/data_directory.h"

#include <unistd.h>

#include <filesystem>

#include "base/errors.h"

namespace scoria {
namespace {

namespace fs = std::filesystem;

std::string Prepare(const std::string& path) try {
  const std::string rows = DataDirectory::RowsPath(path);
  CreateDirectories(rows);
  if (access(rows.c_str(), W_OK) != 0) throw StorageError(std::generic_category().message(errno));
  return fs::canonical(path);
} catch (const StorageError& error) {
  throw StorageError(std::string("it is not writable: ") + error.what());
}

}  // namespace

DataDirectory::DataDirectory(const std::string& path) : path_(Prepare(path)), lock_(path_) {
  if (!lock_.TryLock(File::Lock::kExclusive)) throw StorageError("it is in use by another process");
  fs::remove_all(scratch_path());
}

bool DataDirectory::HoldsData(const std::string& directory) {
  return fs::exists(RowsPath(directory)) && !fs::is_empty(RowsPath(directory));
}

ScratchFolder::ScratchFolder(const DataDirectory& directory) : path_(directory.scratch_path()) {
  fs::create_directory(path_);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace scoria
