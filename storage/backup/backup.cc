#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <utility>

#include "base/checksum.h"
#include "base/errors.h"
#include "base/file.h"
#include "base/text.h"
#include "encoding/bytes.h"
#include "storage/backup/jobs.h"
#include "storage/backup/ownership.h"
#include "storage/maintenance/store_ids.h"
#include "storage/rocks/data_directory.h"
#include "storage/rocks/tables.h"

namespace scoria {
namespace {

namespace fs = std::filesystem;

// Enough to hold the latest backup of each of several replicas, whose tables all differ.
constexpr int kBackupsConsulted = 8;

// Makes sure that the repository has a whole copy of each file of a checkpoint.
class FileCopier {
 public:
  FileCopier(Repository& repository, fs::path folder)
      : repository_(repository),
        folder_(std::move(folder)),
        stored_(repository.Files()),
        marked_(repository.Damaged()) {
    int left = kBackupsConsulted;
    repository.ForEachManifest([&](BackupId, const BackupManifest& manifest) {
      for (const BackupFile& file : manifest.files) {
        if (!file.table_id.empty()) checksums_by_table_.emplace(file.table_id, file.checksum);
        if (!file.etag.empty()) vouched_.emplace(file.checksum, file.etag);
      }
      return --left > 0;
    });
  }

  std::vector<BackupFile> Run(const Progress& progress) {
    BackupManifest listed;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
      listed.files.push_back({entry.path().filename(), entry.file_size()});
    }
    std::vector<BackupFile>& files = listed.files;
    std::ranges::sort(files, {}, &BackupFile::name);
    ParallelStage stage(progress, "backing up", listed.bytes());
    stage.Run(files.size(), repository_.transfers_at_once(), [&](size_t i) { Secure(files[i], stage); });

    const Repository::StoredFiles stored = repository_.Files();
    std::vector<std::string> mended;
    for (BackupFile& file : files) {
      const auto copy = stored.find(repository_.NameOf(file));
      if (copy == stored.end() || copy->second.size != file.size) {
        throw StorageError(fmt::format("the repository has lost {} during the backup", Quote(file.name)));
      }
      if (file.etag.empty()) file.etag = copy->second.etag;
      if (marked_.contains(copy->first)) mended.push_back(copy->first);
    }
    repository_.Unmark(mended);
    return std::move(files);
  }

  uint64_t copied_bytes() const { return copied_bytes_; }

 private:
  // Names say nothing of contents: two stores, or one that was restored, give the same name to different files. The
  // checksum is taken before the blocks are verified, and again as the file is copied, so no damage can slip between.
  void Secure(BackupFile& file, ParallelStage& stage) {
    const std::string path = folder_ / file.name;
    const auto stay_alert = [&](std::string_view /*piece*/) { stage.Advance(0); };
    const bool is_table = IsTableFile(file.name);
    if (is_table) file.table_id = TableIdOf(path);
    if (const auto known = checksums_by_table_.find(file.table_id); known != checksums_by_table_.end()) {
      file.checksum = known->second;
      if (IsStoredWhole(file, stay_alert)) return stage.Advance(file.size);
    }

    Checksum checksum;
    ForEachPiece(path, [&](std::string_view piece) { checksum.Add(piece), stay_alert(piece); });
    const bool is_new_checksum = std::exchange(file.checksum, checksum.Hex()) != checksum.Hex();
    if (is_table) VerifyTable(path);
    if (is_new_checksum && IsStoredWhole(file, stay_alert)) return stage.Advance(file.size);
    repository_.WriteFile(file, path, [&](std::string_view piece) { stage.Advance(piece.size()); });
    // After an upload whose end was not heard, a damaged copy of the same name and size would pass for the new one.
    if (stored_.contains(repository_.NameOf(file))) repository_.ReadFile(file, stay_alert);
    copied_bytes_ += file.size;
  }

  // It takes the store's word only for a copy that has not changed since an earlier backup, and reads any other.
  bool IsStoredWhole(BackupFile& file, PieceVisitor visit) const try {
    const auto copy = stored_.find(repository_.NameOf(file));
    if (copy == stored_.end() || copy->second.size != file.size) return false;
    const bool is_vouched = vouched_.contains({file.checksum, copy->second.etag}) && !marked_.contains(copy->first);
    if (!is_vouched) repository_.ReadFile(file, visit);
    file.etag = copy->second.etag;
    return true;
  } catch (const CorruptData&) {
    return false;
  }

  Repository& repository_;
  const fs::path folder_;
  const Repository::StoredFiles stored_;
  const std::set<std::string> marked_;
  std::map<std::string, std::string> checksums_by_table_;
  std::set<std::pair<std::string, std::string>> vouched_;  // A checksum, and the etag of a whole copy.
  std::atomic<uint64_t> copied_bytes_ = 0;
};

BackupResult Add(Repository& repository, const BackupRequest& request, const StoreFacts& facts,
                 const Progress& progress) {
  FileCopier copier(repository, DataDirectory::RowsPath(request.checkpoint));
  const int64_t time_ms = (request.time_us + 999) / 1000;  // Never before a write that it holds.
  const BackupManifest manifest{time_ms, facts.store_id, facts.position, copier.Run(progress)};
  return {.id = repository.Publish(manifest), .bytes = manifest.bytes(), .copied_bytes = copier.copied_bytes()};
}

BackupResult AddMakingRoom(Repository& repository, const BackupRequest& request, const StoreFacts& facts,
                           const Progress& progress) {
  for (bool has_pruned = false;; has_pruned = true) {
    try {
      return Add(repository, request, facts, progress);
    } catch (const OutOfSpace& error) {
      // What this run has copied goes too, or it would leave the disk full for everyone.
      const bool has_surplus = !has_pruned && request.keep != 0 && repository.Ids().size() > request.keep;
      if (has_surplus) Prune(repository, request.keep, request.time_us, Verify(repository, progress).damaged_files);
      else Prune(repository, /*keep=*/0, request.time_us);
      if (has_pruned) {
        throw StorageError(fmt::format("there is no room for a backup beside those that are kept: {}", error.what()));
      }
    }
  }
}

}  // namespace

BackupResult BackUp(Repository& repository, const BackupRequest& request, const Progress& progress) {
  const StoreFacts facts = StoreFacts::Of(DataDirectory::RowsPath(request.checkpoint));
  std::vector<std::string> store_ids = StoreIds::FormerIn(request.checkpoint);
  store_ids.push_back(facts.store_id);
  RequireOwner(repository, store_ids);
  BackupResult result = AddMakingRoom(repository, request, facts, progress);
  try {
    Prune(repository, request.keep, request.time_us);
  } catch (const std::runtime_error& error) {
    result.unpruned = error.what();
  }
  return result;
}

}  // namespace scoria
