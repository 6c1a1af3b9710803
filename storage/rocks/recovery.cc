#include "storage/rocks/recovery.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "base/log.h"
#include "base/text.h"
#include "storage/rocks/log_survey.h"
#include "storage/rocks/shortened_file.h"
#include "storage/rocks/watched_files.h"

namespace scoria {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kRestore =
    "No file has been changed. Put the file back, or restore a backup into an empty directory (scoria-admin restore)";

[[noreturn]] void Refuse(const fs::path& file, std::string_view fault, std::string_view other_remedy = "") {
  throw StorageError(fmt::format("{} {}. {}{}", Quote(file.string()), fault, kRestore, other_remedy));
}

// Returns false if the folder has no database yet, which is also how a crash in the very first start leaves it.
bool CheckCurrent(const fs::path& folder, const std::optional<SyncedMarks>& marks) {
  if (fs::exists(folder / "CURRENT")) return true;
  bool holds_data = marks && marks->group > 0;
  std::string newest;
  std::error_code no_folder;
  for (const fs::path& path : fs::directory_iterator(folder, no_folder)) {
    const std::string name = path.filename();
    holds_data |= name.ends_with(".sst") || LogNumber(name);
    if (ManifestNumber(name) > ManifestNumber(newest)) newest = name;
  }
  if (!holds_data) return false;
  const fs::path current = folder / "CURRENT";
  Refuse(current, "is missing",
         newest.empty() ? "" : fmt::format(". Or make it again: echo {} > {}", newest, Quote(current.string())));
}

// Returns its path.
fs::path CheckManifest(const fs::path& folder, const std::optional<SyncedMarks>& marks) {
  std::string name;
  std::getline(std::ifstream(folder / "CURRENT"), name);
  const std::optional<uint64_t> number = ManifestNumber(name);
  if (!number) Refuse(folder / "CURRENT", "is damaged");
  fs::path path = folder / name;
  if (!fs::exists(path)) Refuse(path, "is missing, though CURRENT names it");
  if (!marks || marks->manifest.number != number) return path;
  const ManifestMark& synced = marks->manifest;
  const ManifestMark found = ManifestMark::Of(path, *number, synced.bytes);
  if (found.bytes < synced.bytes)
    Refuse(path, fmt::format("has been cut short, from {} bytes to {}", synced.bytes, found.bytes));
  if (found.checksum != synced.checksum) Refuse(path, "is damaged");
  return path;
}

// A file's size can reach the disk before its data does. RocksDB forgives a MANIFEST whose last record is short, but
// not one whose last record ends in zeros, so this shows it the second as the first. Returns null if there are none.
std::unique_ptr<rocksdb::Env> HideUnsyncedZeros(rocksdb::Env& files, const fs::path& manifest,
                                                const std::optional<SyncedMarks>& marks) {
  if (!marks || marks->manifest.number != ManifestNumber(manifest.filename().string())) return nullptr;
  std::string tail(fs::file_size(manifest) - marks->manifest.bytes, '\0');
  File(manifest).ReadAt(marks->manifest.bytes, tail);
  if (!tail.ends_with('\0')) return nullptr;
  return WithShortenedFile(files, manifest.filename(), marks->manifest.bytes + (tail.find_last_not_of('\0') + 1));
}

// Without marks nothing says where the synced bytes end. A short log or a gap is then put down to a power cut, which
// is by far the likeliest cause, but a bad checksum is not.
bool LosesSyncedWrites(const LogSurvey& log, const std::optional<SyncedMarks>& marks) {
  return marks ? log.last_group < marks->group : log.has_bad_record;
}

}  // namespace

Recovery::Recovery(const DiskOptions& disk, const rocksdb::DBOptions& options,
                   const std::vector<rocksdb::ColumnFamilyDescriptor>& families)
    : progress_(disk.progress) {
  const std::optional<SyncedMarks> marks = SyncedMarks::Read(disk.path);
  is_new_ = !CheckCurrent(disk.path, marks);
  if (is_new_) return;
  const fs::path manifest = CheckManifest(disk.path, marks);

  LogSurvey log;
  try {
    log = SurveyLog(disk.path, options, families, marks);
  } catch (const StorageError& error) {
    files_ = HideUnsyncedZeros(*options.env, manifest, marks);
    if (!files_) throw StorageError(fmt::format("{}. {}", error.what(), kRestore));
    rocksdb::DBOptions without_zeros = options;
    without_zeros.env = files_.get();
    log = SurveyLog(disk.path, without_zeros, families, marks);
  }
  if (disk.opening == Opening::kSkipDamage) {
    mode_ = rocksdb::WALRecoveryMode::kSkipAnyCorruptedRecords;
    return;
  }
  const std::string fault =
      fmt::format("{} is damaged or incomplete after commit group {}", Quote(log.last_file), log.last_group);
  if (log.tables_disagree) {
    throw StorageError(fmt::format("{}, and what is left does not agree with the tables. {}", fault, kRestore));
  }
  if (disk.opening != Opening::kRepair && LosesSyncedWrites(log, marks)) {
    throw LogDamaged(
        fmt::format("{}, and later writes may have been synced. No file has been changed. To keep the writes before "
                    "the damage and drop those after it, run: scoria-admin repair --dir {}",
                    fault, Quote(fs::path(disk.path).parent_path().string())));
  }

  marks_ = marks.value_or(SyncedMarks{});
  marks_.group = std::min(marks_.group, log.last_group);
  if (log.has_bad_record) mode_ = rocksdb::WALRecoveryMode::kPointInTimeRecovery;
  batches_left_ = log.batches;
  bytes_ = log.bytes;
  if ((log.has_bad_record || log.has_gap) && disk.opening == Opening::kNormal) loss_ = fault;
}

void Recovery::Direct(rocksdb::DBOptions& options) {
  if (files_) options.env = files_.get();
  options.wal_recovery_mode = mode_;
  options.wal_filter = this;
  options.create_if_missing = is_new_;
}

void Recovery::Finish() const {
  if (stopped_) std::rethrow_exception(stopped_);
  if (loss_.empty()) return;
  Log(LogLevel::kWarning, "The log {}, as after a power cut. The writes after that were not synced, and are dropped.",
      loss_);
}

Recovery::WalProcessingOption Recovery::LogRecordFound(unsigned long long /*log*/, const std::string& /*path*/,
                                                       const rocksdb::WriteBatch& batch,
                                                       rocksdb::WriteBatch* replacement, bool* replaced) {
  if (batches_left_ == 0) return WalProcessingOption::kStopReplay;
  --batches_left_;
  try {
    progress_("replaying the log", replayed_bytes_ += batch.GetDataSize(), bytes_);
  } catch (...) {
    // Nothing may be thrown through RocksDB, and to stop the replay would be to drop the rest of the log. A replacement
    // with more rows than the original is the one answer that makes it give up, and leave the log as it is.
    stopped_ = std::current_exception();
    *replacement = batch;
    replacement->Delete("").PermitUncheckedError();
    *replaced = true;
  }
  return WalProcessingOption::kContinueProcessing;
}

}  // namespace scoria
