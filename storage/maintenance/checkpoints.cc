#include "storage/maintenance/checkpoints.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "encoding/file_names.h"
#include "storage/errors.h"

namespace scoria {

namespace fs = std::filesystem;

namespace {

constexpr const char* kUnfinished = ".unfinished";  // Being made, or being removed.

}  // namespace

bool Checkpoints::Take(const std::string& name, bool replace) try {
  const std::lock_guard lock(mutex_);
  const std::string unfinished = PathOf(kUnfinished);
  const std::string path = PathOf(name);
  if (!replace && fs::exists(path)) return false;
  fs::remove_all(unfinished);
  CreateDirectories(unfinished);
  const absl::Cleanup cleanup = [&] {
    std::error_code ignored;
    fs::remove_all(unfinished, ignored);
  };

  store_.committer().WaitUntilApplied(store_.committer().committed());
  store_.disk().Checkpoint(DataDirectory::RowsPath(unfinished));
  SyncDirectory(unfinished);

  if (renameat2(AT_FDCWD, unfinished.c_str(), AT_FDCWD, path.c_str(), fs::exists(path) ? RENAME_EXCHANGE : 0) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot rename the checkpoint");
  }
  SyncDirectory(store_.directory().checkpoints_path());
  return true;
} catch (const std::system_error& error) {
  throw StorageError(error.what());
}

bool Checkpoints::Delete(const std::string& name) try {
  const std::lock_guard lock(mutex_);
  fs::remove_all(PathOf(kUnfinished));
  if (!fs::exists(PathOf(name))) return false;
  fs::rename(PathOf(name), PathOf(kUnfinished));
  SyncDirectory(store_.directory().checkpoints_path());
  fs::remove_all(PathOf(kUnfinished));
  return true;
} catch (const std::system_error& error) {
  throw StorageError(error.what());
}

std::vector<std::string> Checkpoints::List() const try {
  std::vector<std::string> names;
  if (!fs::exists(store_.directory().checkpoints_path())) return names;
  for (const fs::path& path : fs::directory_iterator(store_.directory().checkpoints_path())) {
    if (IsPlainFileName(path.filename().string())) names.push_back(path.filename());
  }
  std::ranges::sort(names);
  return names;
} catch (const std::system_error& error) {
  throw StorageError(error.what());
}

}  // namespace scoria
