#include "storage/maintenance/checkpoints.h"

#include <fcntl.h>

#include <cstdio>
#include <filesystem>

#include "storage/errors.h"

namespace scoria {

namespace fs = std::filesystem;

void Checkpoints::Replace(const std::string& name) try {
  const std::lock_guard lock(mutex_);
  const std::string unfinished = PathOf(".unfinished");
  const std::string path = PathOf(name);
  fs::remove_all(unfinished);
  fs::create_directories(unfinished);

  store_.committer().WaitUntilApplied(store_.committer().committed());
  store_.disk().Checkpoint(DataDirectory::RowsPath(unfinished));
  SyncDirectory(unfinished);

  if (renameat2(AT_FDCWD, unfinished.c_str(), AT_FDCWD, path.c_str(), fs::exists(path) ? RENAME_EXCHANGE : 0) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot rename the checkpoint");
  }
  SyncDirectory(store_.directory().checkpoints_path());
  fs::remove_all(unfinished);
} catch (const std::system_error& error) {
  throw StorageError(error.what());
}

}  // namespace scoria
