#include "storage/rocks/watched_files.h"

#include <rocksdb/file_system.h>

#include <atomic>
#include <charconv>
#include <system_error>

namespace scoria {
namespace {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

// RocksDB keeps nothing of errno but its text.
IOStatus QuotaAsNoSpace(IOStatus status) {
  if (status.ok() || !status.ToString().ends_with(std::generic_category().message(EDQUOT))) return status;
  IOStatus full = IOStatus::NoSpace(status.getState());
  full.SetRetryable(true);
  return full;
}

class WatchedFile final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  // The name is empty for a file that needs no marks.
  WatchedFile(std::unique_ptr<rocksdb::FSWritableFile> file, std::string_view name, SyncedMarksFile& marks)
      : FSWritableFileOwnerWrapper(std::move(file)),
        log_(LogNumber(name)),
        manifest_(ManifestNumber(name)),
        marks_(marks) {
    if (manifest_) checksum_.emplace();
  }

  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options, IODebugContext* debug) override {
    IOStatus status = target()->Append(data, options, debug);
    if (checksum_) checksum_->Add(data.ToStringView());
    if (status.ok()) bytes_ += data.size();
    else failed_ = true;
    return QuotaAsNoSpace(std::move(status));
  }

  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  const rocksdb::DataVerificationInfo& /*checksum*/, IODebugContext* debug) override {
    return Append(data, options, debug);
  }

  IOStatus Sync(const IOOptions& options, IODebugContext* debug) override {
    const uint64_t bytes = bytes_;
    IOStatus status = target()->Sync(options, debug);
    if (status.ok() && bytes > 0 && !failed_) {
      if (log_) marks_.NoteLog(*log_);
      if (manifest_ && checksum_) marks_.NoteManifest({*manifest_, bytes, checksum_->Hex()});
    }
    return QuotaAsNoSpace(std::move(status));
  }

  IOStatus Close(const IOOptions& options, IODebugContext* debug) override {
    return QuotaAsNoSpace(target()->Close(options, debug));
  }

 private:
  const std::optional<uint64_t> log_;
  const std::optional<uint64_t> manifest_;
  SyncedMarksFile& marks_;
  std::optional<Checksum> checksum_;  // Only of a MANIFEST, which one thread at a time writes and syncs.
  std::atomic<uint64_t> bytes_ = 0;
  std::atomic<bool> failed_ = false;  // It may end in part of a record, which is no promise.
};

class WatchedFiles final : public rocksdb::FileSystemWrapper {
 public:
  WatchedFiles(const std::shared_ptr<FileSystem>& base, std::string folder, SyncedMarksFile& marks)
      : FileSystemWrapper(base), prefix_(std::move(folder) + '/'), marks_(marks) {}

  const char* Name() const override { return "scoria.WatchedFiles"; }

  IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                           std::unique_ptr<rocksdb::FSWritableFile>* file, IODebugContext* debug) override {
    IOStatus status = target()->NewWritableFile(path, options, file, debug);
    if (status.ok()) *file = std::make_unique<WatchedFile>(std::move(*file), NameOf(path), marks_);
    return QuotaAsNoSpace(std::move(status));
  }

  IOStatus DeleteFile(const std::string& path, const IOOptions& options, IODebugContext* debug) override {
    if (const auto log = LogNumber(NameOf(path))) marks_.NoteLogDeleted(*log);
    return target()->DeleteFile(path, options, debug);
  }

 private:
  // A checkpoint's files are elsewhere, and have none.
  std::string_view NameOf(std::string_view path) const {
    return path.starts_with(prefix_) ? path.substr(path.find_first_not_of('/', prefix_.size())) : "";
  }

  const std::string prefix_;
  SyncedMarksFile& marks_;
};

std::optional<uint64_t> NumberBetween(std::string_view prefix, std::string_view name, std::string_view suffix) {
  uint64_t number = 0;
  if (!name.starts_with(prefix)) return std::nullopt;
  const auto [rest, error] = std::from_chars(name.data() + prefix.size(), name.data() + name.size(), number);
  return error == std::errc() && name.substr(rest - name.data()) == suffix ? std::optional(number) : std::nullopt;
}

}  // namespace

std::optional<uint64_t> LogNumber(std::string_view name) { return NumberBetween("", name, ".log"); }
std::optional<uint64_t> ManifestNumber(std::string_view name) { return NumberBetween("MANIFEST-", name, ""); }

std::unique_ptr<rocksdb::Env> WatchFiles(rocksdb::Env& base, std::string folder, SyncedMarksFile& marks) {
  return rocksdb::NewCompositeEnv(std::make_shared<WatchedFiles>(base.GetFileSystem(), std::move(folder), marks));
}

}  // namespace scoria
