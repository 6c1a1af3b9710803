#include "storage/backup/ownership.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/random.h"
#include "base/text.h"
#include "storage/backup/location.h"
#include "storage/rocks/disk.h"

namespace scoria {
namespace {

namespace fs = std::filesystem;

// A manifest of format 1 names no store. But that format was only ever written to a folder, in plain text, so its files
// can be opened where they lie. Returns nothing if they cannot.
std::string StoreIdInFiles(const Repository& repository, const BackupManifest& manifest) try {
  if (ParseS3Location(repository.location())) return "";
  const fs::path links = fs::temp_directory_path() / ("scoria-" + SecureRandomHex(16));
  fs::create_directory(links);
  const absl::Cleanup cleanup = [&] {
    std::error_code ignored;
    fs::remove_all(links, ignored);
  };
  for (const BackupFile& file : manifest.files) {
    fs::create_symlink(fs::absolute(repository.location()) / repository.ObjectOf(file), links / file.name);
  }
  return StoreFacts::Of(links).store_id;
} catch (const std::runtime_error&) {
  return "";
}

}  // namespace

StoreFacts StoreFacts::Of(const std::string& rows_path) {
  const Disk disk({.path = rows_path, .memory = {MemoryBudget::kMinimum}, .opening = Opening::kReadOnly});
  const auto history = disk.Read<HistoryRow>(SystemRowKey(SystemTag::kHistory));
  return {.store_id = StoreIdOf(disk.Read<FormatRow>(SystemRowKey(SystemTag::kFormat)).member_hash_seed),
          .position = {history.eras.empty() ? "" : history.eras.back().id,
                       disk.Read<ProgressRow>(SystemRowKey(SystemTag::kProgress)).offset}};
}

void RequireOwner(const Repository& repository, std::span<const std::string> store_ids) {
  std::string owner;
  repository.ForEachManifest([&](BackupId, const BackupManifest& manifest) {
    owner = manifest.store_id.empty() ? StoreIdInFiles(repository, manifest) : manifest.store_id;
    return owner.empty();
  });
  if (owner.empty() || std::ranges::find(store_ids, owner) != store_ids.end()) return;
  throw StorageError(fmt::format(
      "the repository {} holds the backups of another store: give this server one of its own, or restore it from there",
      Quote(repository.location())));
}

}  // namespace scoria
