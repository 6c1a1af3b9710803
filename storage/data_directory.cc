#include "storage/data_directory.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>

#include "storage/errors.h"

namespace scoria {
namespace {

[[noreturn]] void ThrowErrno(const std::string& what) {
  throw StorageError(what + ": " + std::generic_category().message(errno));
}

int OpenDirectory(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) ThrowErrno("it cannot be opened");
  return descriptor;
}

}  // namespace

DataDirectory::DataDirectory(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(RowsPath(path), error);
  if (error) throw StorageError("it is not writable: " + error.message());
  if (access(RowsPath(path).c_str(), W_OK) != 0) ThrowErrno("it is not writable");
  path_ = std::filesystem::canonical(path);
  SyncDirectory(path_);

  descriptor_ = OpenDirectory(path_);
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0) {
    close(descriptor_);
    throw StorageError("it is in use by another process");
  }
}

DataDirectory::~DataDirectory() { close(descriptor_); }

void SyncDirectory(const std::string& path) {
  const int descriptor = OpenDirectory(path);
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  if (fsync(descriptor) != 0) ThrowErrno("a directory cannot be synced");
}

}  // namespace scoria
