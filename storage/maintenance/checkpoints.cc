#include "storage/maintenance/checkpoints.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <filesystem>

#include "base/errors.h"
#include "base/file_names.h"
#include "base/random.h"
#include "storage/engine/engine.h"
#include "storage/engine/store.h"

namespace scoria {

namespace fs = std::filesystem;

namespace {

constexpr const char* kUnfinished = ".unfinished";  // Being made, or being removed.
constexpr const char* kTemporaryPrefix = ".temporary-";
constexpr const char* kReplacedPrefix = ".replaced-";  // A checkpoint that has stepped aside for its successor.

}  // namespace

Checkpoints::Checkpoints(Store& store)
    : store_(store), folder_(store.directory().checkpoints_path()), store_ids_(store) {
  std::error_code ignored;
  for (const fs::path& path : fs::directory_iterator(folder_, ignored)) {
    const std::string name = path.filename();
    // This fails if the successor has arrived, since that is a folder with something in it.
    if (name.starts_with(kReplacedPrefix)) fs::rename(path, PathOf(name.substr(name.find('-') + 1)), ignored);
    if (name.starts_with('.')) fs::remove_all(path, ignored);
  }
}

TemporaryCheckpoint::TemporaryCheckpoint(Checkpoints& checkpoints) {
  const std::string name = kTemporaryPrefix + SecureRandomHex(16);
  checkpoints.Replace(name);
  path_ = checkpoints.PathOf(name);
}

TemporaryCheckpoint::~TemporaryCheckpoint() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

bool Checkpoints::Take(const std::string& name, bool replace) try {
  const MutexLock lock(mutex_);
  const std::string unfinished = PathOf(kUnfinished);
  const std::string path = PathOf(name);
  if (!replace && fs::exists(path)) return false;
  fs::remove_all(unfinished);
  CreateDirectories(unfinished);
  const absl::Cleanup cleanup = [&] {
    std::error_code ignored;
    fs::remove_all(unfinished, ignored);
  };

  store_.log().WaitUntilAllApplied();
  store_.engine().disk.Checkpoint(DataDirectory::RowsPath(unfinished));
  store_ids_.WriteInto(unfinished);
  SyncDirectory(unfinished);

  // Not every file system can exchange two names in one step.
  const std::string replaced = PathOf(kReplacedPrefix + name);
  const bool has_predecessor = fs::exists(path);
  if (has_predecessor) fs::rename(path, replaced);
  fs::rename(unfinished, path);
  if (has_predecessor) fs::rename(replaced, unfinished);
  SyncDirectory(folder_);
  return true;
} catch (const std::system_error& error) {
  throw StorageError(error.what());
}

bool Checkpoints::Delete(const std::string& name) try {
  const MutexLock lock(mutex_);
  fs::remove_all(PathOf(kUnfinished));
  if (!fs::exists(PathOf(name))) return false;
  fs::rename(PathOf(name), PathOf(kUnfinished));
  SyncDirectory(folder_);
  fs::remove_all(PathOf(kUnfinished));
  return true;
} catch (const std::system_error& error) {
  throw StorageError(error.what());
}

std::vector<std::string> Checkpoints::List() const try {
  std::vector<std::string> names;
  if (!fs::exists(folder_)) return names;
  for (const fs::path& path : fs::directory_iterator(folder_)) {
    if (IsPlainFileName(path.filename().string())) names.push_back(path.filename());
  }
  std::ranges::sort(names);
  return names;
} catch (const std::system_error& error) {
  throw StorageError(error.what());
}

}  // namespace scoria
