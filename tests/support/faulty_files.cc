#include "tests/support/faulty_files.h"

#include <pthread.h>
#include <rocksdb/env.h>
#include <rocksdb/file_system.h>

#include <atomic>
#include <cstring>
#include <filesystem>
#include <map>
#include <mutex>
#include <random>
#include <utility>

#include "storage/rocks/table_reads.h"
#include "tests/support/paths.h"

namespace scoria {

struct FaultyFiles::State {
  std::atomic<uint64_t> table_reads = 0;
  std::atomic<uint64_t> doomed_read = 0;  // Counted from 1.
  std::atomic<uint64_t> writes = 0;
  std::atomic<uint64_t> doomed_write = 0;
  std::atomic<uint64_t> syncs = 0;
  std::atomic<uint64_t> doomed_sync = 0;
  std::atomic<uint64_t> last_powered_sync = UINT64_MAX;
  std::atomic<uint64_t> capacity = 0;  // Or 0 for the real disk's.
  std::atomic<bool> quota_spent = false;
  std::atomic<bool> fail_log_writes = false;
  std::atomic<bool> hold_log_writes = false;
  std::atomic<bool> hold_compactions = false;
  std::atomic<bool> powered = true;

  std::mutex mutex;
  std::map<std::string, uint64_t> synced_bytes;  // Of each file written since the last power cut.
};

namespace {

using rocksdb::FileOptions;
using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;
using rocksdb::Slice;
using State = FaultyFiles::State;

IOStatus Injected() { return IOStatus::IOError("an injected fault"); }

IOStatus NoSpace() {
  IOStatus status = IOStatus::NoSpace("an injected fault");
  status.SetRetryable(true);  // As the real file system marks it.
  return status;
}

uint64_t FreeBytes(const std::filesystem::path& directory, uint64_t capacity) {
  uint64_t used = 0;
  for (const auto& file : std::filesystem::directory_iterator(directory)) {
    std::error_code deleted;
    const uint64_t bytes = file.file_size(deleted);
    used += deleted ? 0 : bytes;
  }
  return capacity - std::min(used, capacity);
}

bool IsCompactionThread() {
  char name[16] = {};
  pthread_getname_np(pthread_self(), name, sizeof name);
  return std::string_view(name).starts_with("rocksdb:low");
}

class TableFile final : public rocksdb::FSRandomAccessFileOwnerWrapper {
 public:
  TableFile(std::unique_ptr<rocksdb::FSRandomAccessFile> file, State& state)
      : FSRandomAccessFileOwnerWrapper(std::move(file)), state_(state) {}

  IOStatus Read(uint64_t offset, size_t size, const IOOptions& options, Slice* result, char* scratch,
                IODebugContext* debug) const override {
    if (WithoutWaiting::applies()) return IOStatus::TimedOut();
    if (++state_.table_reads == state_.doomed_read) return Injected();
    return target()->Read(offset, size, options, result, scratch, debug);
  }

  IOStatus MultiRead(rocksdb::FSReadRequest* requests, size_t count, const IOOptions& options,
                     IODebugContext* debug) override {
    // NOLINTNEXTLINE(bugprone-parent-virtual-call): the base class makes one Read of each.
    return FSRandomAccessFile::MultiRead(requests, count, options, debug);
  }

 private:
  State& state_;
};

class WrittenFile final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  WrittenFile(std::unique_ptr<rocksdb::FSWritableFile> file, std::string path, State& state)
      : FSWritableFileOwnerWrapper(std::move(file)), path_(std::move(path)), state_(state) {
    const std::lock_guard lock(state_.mutex);
    state_.synced_bytes[path_] = 0;
  }

  IOStatus Append(const Slice& data, const IOOptions& options, IODebugContext* debug) override {
    if (path_.ends_with(".log")) {
      state_.hold_log_writes.wait(true);
      if (state_.fail_log_writes) return Injected();
    }
    if (path_.ends_with(".sst") && IsCompactionThread()) state_.hold_compactions.wait(true);
    if (state_.quota_spent) return IOStatus::IOError("While appending to file: " + path_, std::strerror(EDQUOT));
    const uint64_t capacity = state_.capacity;
    const bool fits = capacity == 0 || data.size() <= FreeBytes(std::filesystem::path(path_).parent_path(), capacity);
    if (!fits) return NoSpace();
    const bool doomed = ++state_.writes == state_.doomed_write;
    const Slice part(data.data(), doomed ? data.size() / 2 : data.size());
    written_ += part.size();
    const IOStatus status = target()->Append(part, options, debug);
    return doomed ? Injected() : status;
  }

  IOStatus Append(const Slice& data, const IOOptions& options, const rocksdb::DataVerificationInfo& /*checksum*/,
                  IODebugContext* debug) override {
    return Append(data, options, debug);
  }

  IOStatus Sync(const IOOptions& /*options*/, IODebugContext* /*debug*/) override { return NoteSynced(); }
  IOStatus Fsync(const IOOptions& /*options*/, IODebugContext* /*debug*/) override { return NoteSynced(); }

 private:
  IOStatus NoteSynced() {
    const std::lock_guard lock(state_.mutex);
    if (++state_.syncs > state_.last_powered_sync) state_.powered = false;
    if (!state_.powered || state_.syncs == state_.doomed_sync) return Injected();
    state_.synced_bytes[path_] = written_;
    return IOStatus::OK();
  }

  const std::string path_;
  State& state_;
  std::atomic<uint64_t> written_ = 0;
};

class Files final : public rocksdb::FileSystemWrapper {
 public:
  explicit Files(std::shared_ptr<State> state)
      : FileSystemWrapper(LocalFiles().GetFileSystem()), state_(std::move(state)) {}

  const char* Name() const override { return "FaultyFiles"; }

  IOStatus NewRandomAccessFile(const std::string& path, const FileOptions& options,
                               std::unique_ptr<rocksdb::FSRandomAccessFile>* file, IODebugContext* debug) override {
    IOStatus status = target()->NewRandomAccessFile(path, options, file, debug);
    if (status.ok()) *file = std::make_unique<TableFile>(std::move(*file), *state_);
    return status;
  }

  IOStatus NewWritableFile(const std::string& path, const FileOptions& options,
                           std::unique_ptr<rocksdb::FSWritableFile>* file, IODebugContext* debug) override {
    IOStatus status = state_->powered ? target()->NewWritableFile(path, options, file, debug) : Injected();
    if (status.ok()) *file = std::make_unique<WrittenFile>(std::move(*file), path, *state_);
    return status;
  }

  IOStatus GetFreeSpace(const std::string& path, const IOOptions& options, uint64_t* bytes,
                        IODebugContext* debug) override {
    const uint64_t capacity = state_->capacity;
    if (capacity == 0) return target()->GetFreeSpace(path, options, bytes, debug);
    *bytes = FreeBytes(path, capacity);
    return IOStatus::OK();
  }

  IOStatus DeleteFile(const std::string& path, const IOOptions& options, IODebugContext* debug) override {
    return state_->powered ? target()->DeleteFile(path, options, debug) : Injected();
  }

  IOStatus RenameFile(const std::string& from, const std::string& to, const IOOptions& options,
                      IODebugContext* debug) override {
    return state_->powered ? target()->RenameFile(from, to, options, debug) : Injected();
  }

 private:
  const std::shared_ptr<State> state_;
};

}  // namespace

FaultyFiles::FaultyFiles()
    : state_(std::make_shared<State>()), env_(rocksdb::NewCompositeEnv(std::make_shared<Files>(state_))) {}
FaultyFiles::~FaultyFiles() = default;

rocksdb::Env* FaultyFiles::env() const { return env_.get(); }
uint64_t FaultyFiles::table_reads() const { return state_->table_reads; }
void FaultyFiles::FailTableRead(uint64_t spared) { state_->doomed_read = state_->table_reads + spared + 1; }
void FaultyFiles::FailWrite(uint64_t spared) { state_->doomed_write = state_->writes + spared + 1; }
void FaultyFiles::FailSync(uint64_t spared) { state_->doomed_sync = state_->syncs + spared + 1; }
void FaultyFiles::CutPowerAtSync(uint64_t spared) { state_->last_powered_sync = state_->syncs + spared; }
void FaultyFiles::SetCapacity(uint64_t bytes) { state_->capacity = bytes; }
void FaultyFiles::SpendQuota(bool spent) { state_->quota_spent = spent; }
void FaultyFiles::FailLogWrites(bool fail) { state_->fail_log_writes = fail; }

void FaultyFiles::Mend() {
  state_->doomed_read = state_->doomed_write = state_->doomed_sync = 0;
  state_->last_powered_sync = UINT64_MAX;
}

void FaultyFiles::HoldLogWrites(bool hold) {
  state_->hold_log_writes = hold;
  state_->hold_log_writes.notify_all();
}

void FaultyFiles::HoldCompactions(bool hold) {
  state_->hold_compactions = hold;
  state_->hold_compactions.notify_all();
}

void FaultyFiles::CutPower() {
  const std::lock_guard lock(state_->mutex);
  state_->powered = false;
}

void FaultyFiles::LoseUnsyncedBytes() {
  const std::lock_guard lock(state_->mutex);
  for (const auto& [path, bytes] : std::exchange(state_->synced_bytes, {})) {
    if (std::filesystem::exists(path)) std::filesystem::resize_file(path, bytes);
  }
  state_->powered = true;
}

void FaultyFiles::TearUnsyncedBytes(uint64_t seed) {
  std::mt19937_64 random(seed);
  std::unique_lock lock(state_->mutex);
  for (auto& [path, kept] : state_->synced_bytes) {
    const bool is_log = path.ends_with(".log");
    if (!std::filesystem::exists(path) || (!is_log && path.find("MANIFEST") == std::string::npos)) continue;
    std::string bytes = ReadFile(path);
    const uint64_t from = kept + random() % (bytes.size() - kept + 1);
    const uint64_t fate = random() % 5;
    if (fate == 0) continue;
    if (fate == 1) bytes.resize(from);
    if (fate == 2) std::fill(bytes.begin() + from, bytes.end(), 0);
    if (fate == 3 && is_log) std::fill_n(bytes.begin() + from, std::min<uint64_t>(4096, bytes.size() - from), 0);
    WriteFile(path, bytes);
    kept = bytes.size();
  }
  lock.unlock();
  LoseUnsyncedBytes();
}

}  // namespace scoria
