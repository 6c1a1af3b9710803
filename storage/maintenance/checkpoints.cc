#include "storage/maintenance/checkpoints.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <filesystem>

#include "base/errors.h"
#include "base/file_names.h"
#include "base/random.h"
#include "storage/engine/engine.h"

namespace scoria {

namespace fs = std::filesystem;

namespace {

constexpr const char* kUnfinished = ".unfinished";  // Being made, or being removed.
constexpr std::string_view kTemporaryPrefix = ".temporary-";

}  // namespace

Checkpoints::Checkpoints(Store& store) : store_(store) {
  std::error_code ignored;
  for (const fs::path& path : fs::directory_iterator(store_.directory().checkpoints_path(), ignored)) {
    if (path.filename().string().starts_with(kTemporaryPrefix)) fs::remove_all(path, ignored);
  }
}

TemporaryCheckpoint::TemporaryCheckpoint(Checkpoints& checkpoints) {
  const std::string name = std::string(kTemporaryPrefix) + SecureRandomHex(16);
  checkpoints.Replace(name);
  path_ = checkpoints.PathOf(name);
}

TemporaryCheckpoint::~TemporaryCheckpoint() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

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

  store_.log().WaitUntilAllApplied();
  store_.engine().disk.Checkpoint(DataDirectory::RowsPath(unfinished));
  SyncDirectory(unfinished);

  ExchangePaths(unfinished, path);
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
