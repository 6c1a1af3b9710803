#include "storage/log/backlog.h"

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <utility>

#include "base/errors.h"
#include "base/log.h"
#include "base/numbers.h"

namespace scoria {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = "backlog-";

uint64_t FileBytes(const BacklogLimit& limit) { return std::clamp<uint64_t>(limit.bytes / 16, 64 << 10, 16 << 20); }

}  // namespace

Backlog::Backlog(std::string folder, std::string_view tag)
    : folder_(std::move(folder)), prefix_(std::string(kPrefix).append(tag)) {}

bool Backlog::IsFileOfOurs(std::string_view name) { return name.starts_with(kPrefix); }

std::string Backlog::PathOf(uint64_t start) const { return fmt::format("{}/{}{}", folder_, prefix_, start); }

void Backlog::Remove(uint64_t start) const {
  std::error_code ignored;
  fs::remove(PathOf(start), ignored);
}

// What is cut off must not come back after a power cut, where other records will have taken its offsets.
void Backlog::Open(uint64_t end) {
  std::set<uint64_t, std::greater<>> found;
  for (const fs::path& path : fs::directory_iterator(folder_)) {
    const std::string name = path.filename();
    if (!name.starts_with(prefix_)) continue;
    if (const auto start = ParseUint64(name.substr(prefix_.size()))) found.insert(*start);
  }
  std::set<uint64_t> kept;
  uint64_t begin = end;
  for (const uint64_t start : found) {
    const uint64_t size = fs::file_size(PathOf(start));
    if (start >= begin || start + size < begin) {
      fs::remove(PathOf(start));
      continue;
    }
    if (start + size > begin) {
      fs::resize_file(PathOf(start), begin - start);
      File(PathOf(start)).Sync();
    }
    kept.insert(begin = start);
  }
  if (kept.size() < found.size()) SyncDirectory(folder_);

  const MutexLock lock(mutex_);
  last_file_.reset();
  starts_ = std::move(kept);
  begin_ = begin;
  end_ = appended_ = end;
}

uint64_t Backlog::Append(std::string_view records) {
  if (records.empty()) return appended_;
  const uint64_t start = std::exchange(appended_, appended_ + records.size());
  try {
    MutexLock lock(mutex_);
    if (!last_file_ || start - last_file_start_ >= FileBytes(limit_)) {
      starts_.insert(last_file_start_ = start);
      lock.Unlock();
      last_file_.emplace(PathOf(start), File::Mode::kCreate);
    } else {
      lock.Unlock();
    }
    last_file_->Write(records);
  } catch (const StorageError& error) {
    if (begin_ < start) Log(LogLevel::kWarning, "Dropping the backlog for replicas: {}", error.what());
    Clear();
  }
  return appended_;
}

void Backlog::Publish() {
  if (end_ == appended_) return;
  {
    const MutexLock lock(mutex_);
    end_ = appended_;
  }
  published_.NotifyAll();
  while (const std::optional<uint64_t> spent = TakeSpentFile()) Remove(*spent);
}

std::optional<uint64_t> Backlog::TakeSpentFile() {
  const MutexLock lock(mutex_);
  if (starts_.size() < 2) return std::nullopt;
  const uint64_t next = *std::next(starts_.begin());
  uint64_t wanted = limit_.bytes;
  for (const Reader* const reader : readers_) {
    if (reader->offset_ >= next) continue;
    wanted = std::max(wanted, reader->claim_ == Claim::kArchive ? limit_.bytes_for_archive : limit_.bytes_while_read);
  }
  if (end_ - next < wanted) return std::nullopt;
  begin_ = next;
  return starts_.extract(starts_.begin()).value();
}

void Backlog::Clear() {
  last_file_.reset();
  MutexLock lock(mutex_);
  const std::set<uint64_t> starts = std::exchange(starts_, {});
  begin_ = appended_;
  lock.Unlock();
  for (const uint64_t start : starts) Remove(start);
}

void Backlog::InterruptReaders() {
  const MutexLock lock(mutex_);
  ++interruptions_;
  published_.NotifyAll();
}

void Backlog::SetLimit(const BacklogLimit& limit) {
  const MutexLock lock(mutex_);
  limit_ = limit;
}

Backlog::Reader::Reader(Backlog& backlog, uint64_t offset, Claim claim)
    : backlog_(backlog), claim_(claim), offset_(offset) {
  const MutexLock lock(backlog_.mutex_);
  backlog_.readers_.insert(this);
}

Backlog::Reader::~Reader() {
  const MutexLock lock(backlog_.mutex_);
  backlog_.readers_.erase(this);
}

std::string_view Backlog::Reader::Read(std::span<char> buffer, std::chrono::milliseconds patience) {
  MutexLock lock(backlog_.mutex_);
  for (const Deadline deadline = After(patience); backlog_.end_ <= offset_;) {
    if (std::exchange(interruptions_seen_, backlog_.interruptions_) != backlog_.interruptions_) return {};
    if (!backlog_.published_.Wait(backlog_.mutex_, deadline)) return {};
  }
  if (offset_ < backlog_.begin_) throw BacklogGap("the backlog no longer reaches back that far");
  const uint64_t start = *std::prev(backlog_.starts_.upper_bound(offset_));
  const uint64_t most_bytes = std::min<uint64_t>(buffer.size(), backlog_.end_ - offset_);
  lock.Unlock();

  if (!file_ || start != file_start_) {
    const std::string path = backlog_.PathOf(file_start_ = start);
    if (!std::filesystem::exists(path)) throw BacklogGap("a file of the backlog is missing");
    file_.emplace(path);
  }
  const std::string_view bytes = file_->ReadAt(offset_ - start, buffer.first(most_bytes));
  if (bytes.empty()) throw BacklogGap("a file of the backlog has been cut short");
  offset_ += bytes.size();
  return bytes;
}

}  // namespace scoria
