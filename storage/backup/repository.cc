#include "storage/backup/repository.h"

#include <absl/cleanup/cleanup.h>
#include <absl/functional/function_ref.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <map>
#include <set>

#include "base/checksum.h"
#include "base/errors.h"
#include "base/numbers.h"
#include "base/text.h"
#include "encoding/bytes.h"
#include "storage/rocks/new_data_directory.h"

namespace scoria {
namespace {

namespace fs = std::filesystem;

constexpr size_t kPieceBytes = 1 << 20;

using PieceVisitor = absl::FunctionRef<void(std::string_view)>;

// Counts the bytes of one stage of a job.
struct Meter {
  const Progress& progress;
  std::string_view stage;
  uint64_t total = 0;
  uint64_t done = 0;

  void operator()(std::string_view piece) { progress(stage, done += piece.size(), total); }
};

void ForEachPiece(const std::string& path, PieceVisitor visit) {
  File file(path);
  std::string buffer(kPieceBytes, '\0');
  for (std::string_view piece; !(piece = file.Read(buffer)).empty();) visit(piece);
}

std::string ChecksumOfFile(const std::string& path, PieceVisitor also) {
  Checksum checksum;
  ForEachPiece(path, [&](std::string_view piece) {
    checksum.Add(piece);
    also(piece);
  });
  return checksum.Hex();
}

void ReadAndCompare(const std::string& path, const BackupFile& expected, PieceVisitor visit) {
  if (!fs::exists(path)) throw CorruptData(fmt::format("{} is missing", Quote(path)));
  if (ChecksumOfFile(path, visit) != expected.checksum) throw CorruptData(fmt::format("{} has changed", Quote(path)));
}

void Copy(const std::string& from, const std::string& to, const BackupFile& expected, Meter& meter) {
  File copy(to, File::Mode::kCreate);
  ReadAndCompare(from, expected, [&](std::string_view piece) {
    copy.Write(piece);
    meter(piece);
  });
  copy.Sync();
}

// Names say nothing of contents: two stores, or one that was restored, give the same name to different files.
std::vector<BackupFile> DescribeFiles(const fs::path& folder, const Progress& progress) {
  std::vector<BackupFile> files;
  Meter meter{progress, "reading"};
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    meter.total += files.emplace_back(BackupFile{entry.path().filename(), entry.file_size()}).size;
  }
  std::ranges::sort(files, {}, &BackupFile::name);
  for (BackupFile& file : files) file.checksum = ChecksumOfFile(folder / file.name, std::ref(meter));
  return files;
}

const std::string& Prepared(const std::string& path, Repository::Access access) {
  for (const char* const folder : {"/files", "/backups"}) {
    if (access == Repository::Access::kWrite) CreateDirectories(path + folder);
  }
  if (!fs::is_directory(path + "/backups")) throw StorageError(Quote(path) + " is not a backup repository");
  return path;
}

}  // namespace

Repository::Repository(const std::string& path, Access access) : path_(Prepared(path, access)), directory_(path_) {
  if (access == Access::kList) return;
  if (!directory_.TryLock(access == Access::kWrite ? File::Lock::kExclusive : File::Lock::kShared)) {
    throw StorageError(fmt::format("the repository {} is in use by another process", Quote(path_)));
  }
}

std::vector<BackupId> Repository::Ids() const {
  std::vector<BackupId> ids;
  for (const fs::directory_entry& entry : fs::directory_iterator(backups_path())) {
    if (const auto id = ParseInt64(entry.path().filename().string()); id > 0) ids.push_back(*id);
  }
  std::ranges::sort(ids);
  return ids;
}

BackupManifest Repository::Manifest(BackupId id) const try {
  if (!fs::exists(PathOf(id))) throw StorageError(fmt::format("{} has no backup {}", Quote(path_), id));
  std::string stored;
  ForEachPiece(PathOf(id), [&](std::string_view piece) { stored += piece; });
  return BackupManifest::Decode(stored);
} catch (const CorruptData& error) {
  throw CorruptData(fmt::format("backup {}: {}", id, error.what()));
}

bool Repository::Has(const BackupFile& file) const {
  return fs::exists(PathOf(file)) && fs::file_size(PathOf(file)) == file.size;
}

Repository::Added Repository::Add(const std::string& checkpoint, int64_t time_ms, const Progress& progress) {
  const fs::path source = DataDirectory::RowsPath(checkpoint);
  const BackupManifest manifest{.time_ms = time_ms, .files = DescribeFiles(source, progress)};
  const absl::Cleanup cleanup = [this] { std::remove(unfinished_path().c_str()); };
  Meter meter{progress, "copying"};
  for (const BackupFile& file : manifest.files) meter.total += Has(file) ? 0 : file.size;
  for (const BackupFile& file : manifest.files) {
    if (Has(file)) continue;
    Copy(source / file.name, unfinished_path(), file, meter);
    fs::rename(unfinished_path(), PathOf(file));
  }
  SyncDirectory(files_path());
  return {.id = Publish(manifest), .bytes = manifest.bytes(), .copied_bytes = meter.done};
}

BackupId Repository::Publish(const BackupManifest& manifest) {
  const std::vector<BackupId> ids = Ids();
  const BackupId id = ids.empty() ? 1 : ids.back() + 1;
  File file(unfinished_path(), File::Mode::kCreate);
  file.Write(manifest.Encode());
  file.Sync();
  fs::rename(unfinished_path(), PathOf(id));
  SyncDirectory(backups_path());
  return id;
}

void Repository::Prune(uint64_t keep) {
  const std::vector<BackupId> ids = Ids();
  const size_t surplus = keep == 0 ? 0 : ids.size() - std::min<size_t>(keep, ids.size());
  // If one that stays cannot be read, nobody knows which files it needs, and an older one may be the last good one.
  std::set<std::string> needed;
  for (const BackupId id : std::span(ids).subspan(surplus)) {
    for (const BackupFile& file : Manifest(id).files) needed.insert(file.checksum);
  }
  for (const BackupId id : std::span(ids).first(surplus)) fs::remove(PathOf(id));
  SyncDirectory(backups_path());  // No crash may bring back a manifest whose files have gone.
  for (const fs::directory_entry& entry : fs::directory_iterator(files_path())) {
    const std::string name = entry.path().filename();
    if (Checksum::IsWellFormed(name) && !needed.contains(name)) fs::remove(entry);
  }
}

std::vector<std::string> Repository::Verify(const Progress& progress) const {
  struct Shared {
    BackupFile file;
    std::set<BackupId> backups;
  };
  std::map<std::string, Shared> files;
  std::vector<std::string> problems;
  Meter meter{progress, "verifying"};
  for (const BackupId id : Ids()) {
    try {
      for (const BackupFile& file : Manifest(id).files) {
        const auto [shared, is_new] = files.try_emplace(file.checksum, Shared{file});
        shared->second.backups.insert(id);
        if (is_new) meter.total += file.size;
      }
    } catch (const CorruptData& error) {
      problems.emplace_back(error.what());
    }
  }
  for (const auto& [checksum, shared] : files) {
    try {
      ReadAndCompare(PathOf(shared.file), shared.file, std::ref(meter));
    } catch (const CorruptData& error) {
      problems.push_back(fmt::format("backup {}: {}", fmt::join(shared.backups, ", "), error.what()));
    }
  }
  return problems;
}

void Repository::Restore(BackupId id, const std::string& directory, const Progress& progress) const {
  const BackupManifest manifest = Manifest(id);
  const NewDataDirectory target(directory);
  const fs::path staging = DataDirectory::RowsPath(target.staging_path());
  Meter meter{progress, "restoring", manifest.bytes()};
  for (const BackupFile& file : manifest.files) Copy(PathOf(file), staging / file.name, file, meter);
  target.Publish();
}

}  // namespace scoria
