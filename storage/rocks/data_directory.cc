#include "storage/rocks/data_directory.h"

#include <unistd.h>

#include <filesystem>

#include "base/errors.h"
#include "base/random.h"

namespace scoria {
namespace {

namespace fs = std::filesystem;

std::string AcceptedRowsPath(const std::string& directory) { return DataDirectory::RowsPath(directory) + ".new"; }

std::string Prepare(const std::string& path) try {
  const std::string rows = DataDirectory::RowsPath(path);
  CreateDirectories(rows);
  if (access(rows.c_str(), W_OK) != 0) throw StorageError(std::generic_category().message(errno));
  return fs::canonical(path);
} catch (const StorageError& error) {
  throw StorageError(std::string("it is not writable: ") + error.what());
}

}  // namespace

DirectoryLock::DirectoryLock(const std::string& path) : directory_(path) {
  if (!directory_.TryLock(File::Lock::kExclusive)) throw StorageError("it is in use by another process");
}

DataDirectory::DataDirectory(const std::string& path) : path_(Prepare(path)), lock_(path_) {
  fs::remove_all(scratch_path());
  if (!fs::exists(AcceptedRowsPath(path_))) return;
  InstallAcceptedRows(ScratchFolder(*this).path());
}

std::string DataDirectory::NewestRowsPath(const std::string& directory) {
  return fs::exists(AcceptedRowsPath(directory)) ? AcceptedRowsPath(directory) : RowsPath(directory);
}

void DataDirectory::AcceptRows(const std::string& directory) const {
  SyncDirectory(RowsPath(directory));
  fs::rename(RowsPath(directory), AcceptedRowsPath(path_));
  SyncDirectory(path_);
}

void DataDirectory::InstallAcceptedRows(const std::string& directory) const {
  fs::rename(RowsPath(path_), RowsPath(directory));
  fs::rename(AcceptedRowsPath(path_), RowsPath(path_));
  SyncDirectory(path_);
}

bool DataDirectory::HoldsData(const std::string& directory) {
  const std::string rows = NewestRowsPath(directory);
  return fs::exists(rows) && !fs::is_empty(rows);
}

ScratchFolder::ScratchFolder(const DataDirectory& directory)
    : path_(directory.scratch_path() + '/' + SecureRandomHex(8)) {
  fs::create_directories(path_);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
  fs::remove(fs::path(path_).parent_path(), ignored);  // Only if it is empty.
}

}  // namespace scoria
