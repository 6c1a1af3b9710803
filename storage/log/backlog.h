// The latest records, or commands, in files, for replicas to read at their own pace.
//
// The files are never synced, because nothing depends on them: a replica that finds them short or damaged is given a
// checkpoint instead. A record is appended before its group is logged, and shown to readers afterwards. So a crash of
// the process leaves no gap, and opening cuts off whatever the log does not hold.
#pragma once

#include <atomic>
#include <chrono>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "base/errors.h"
#include "base/file.h"
#include "base/mutex.h"

namespace scoria {

// What a reader wants is gone for good: the backlog has overflowed, or a power cut has left holes in it.
class BacklogGap : public StorageError {
 public:
  using StorageError::StorageError;
};

struct BacklogLimit {
  uint64_t bytes = 0;
  uint64_t bytes_while_read = 0;   // The most that it keeps for the sake of a reader that is further behind.
  uint64_t bytes_for_archive = 0;  // The same, if that reader is the archive.
};

// One thread writes. All else is thread-safe.
class Backlog {
 public:
  // Backlogs that share a folder differ in `tag`, which is part of the name of each file.
  explicit Backlog(std::string folder, std::string_view tag = {});

  static bool IsFileOfOurs(std::string_view name);

  // Keeps the files that lead up to `end` without a gap. Throws std::runtime_error.
  void Open(uint64_t end);
  // Returns the new end. If a file cannot be written, the backlog starts again from there.
  uint64_t Append(std::string_view records);
  // Shows readers what has been appended, and drops what is past the limit.
  void Publish();
  void Clear();

  // Makes the present or the next Read of every reader return early.
  void InterruptReaders();

  void SetLimit(const BacklogLimit& limit);
  uint64_t begin() const { return std::min<uint64_t>(begin_, end_); }
  uint64_t end() const { return end_; }
  uint64_t bytes() const {
    const uint64_t first = begin();
    return std::max(end(), first) - first;
  }

  enum class Claim { kReplica, kArchive };

  class Reader {
   public:
    Reader(Backlog& backlog, uint64_t offset, Claim claim = Claim::kReplica);
    Reader(const Reader&) = delete;
    ~Reader();

    uint64_t offset() const { return offset_; }
    // Fills the front of `buffer`, and returns that part: nothing if there is no more within `patience`. Throws
    // BacklogGap, or another StorageError if it is worth trying again.
    std::string_view Read(std::span<char> buffer, std::chrono::milliseconds patience);

   private:
    friend class Backlog;

    Backlog& backlog_;
    const Claim claim_;
    std::atomic<uint64_t> offset_;
    std::optional<File> file_;
    uint64_t file_start_ = 0;
    uint64_t interruptions_seen_ = 0;
  };

 private:
  std::string PathOf(uint64_t start) const;
  std::optional<uint64_t> TakeSpentFile();
  void Remove(uint64_t start) const;

  const std::string folder_;
  const std::string prefix_;
  // These three are the writer's.
  std::optional<File> last_file_;
  uint64_t last_file_start_ = 0;
  uint64_t appended_ = 0;

  Mutex mutex_;
  Condition published_;
  BacklogLimit limit_ ABSL_GUARDED_BY(mutex_);
  std::set<uint64_t> starts_ ABSL_GUARDED_BY(mutex_);  // The offset of each file, which is also its name.
  std::set<const Reader*> readers_ ABSL_GUARDED_BY(mutex_);
  uint64_t interruptions_ ABSL_GUARDED_BY(mutex_) = 0;
  std::atomic<uint64_t> begin_ = 0;
  std::atomic<uint64_t> end_ = 0;
};

}  // namespace scoria
