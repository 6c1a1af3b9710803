#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <string>
#include <string_view>

#include "base/memory_account.h"
#include "base/mutex.h"
#include "encoding/system_rows.h"

namespace scoria {

// Bytes that are on their way to many clients, and are held and counted once.
class SharedBytes {
 public:
  SharedBytes(std::string bytes, MemoryAccount& account) : bytes_(std::move(bytes)), share_(account) {
    share_.Set(bytes_.size());
  }
  std::string_view view() const { return bytes_; }

 private:
  const std::string bytes_;
  MemoryShare share_;
};

// A client's replies and pushes, in order. Each is held back until the commit group that it depends on is logged, which
// is all there is to invariant I2. Thread-safe.
class Outbox {
 public:
  // Some of the output: its own bytes, or shared ones.
  struct Piece {
    std::string own;
    std::shared_ptr<const SharedBytes> shared;

    std::string_view view() const { return shared ? shared->view() : own; }
  };

  void Append(std::string_view bytes, GroupId depends_on);
  // The same, but takes the string itself if it is large.
  void Adopt(std::string& bytes, GroupId depends_on);
  void Share(std::shared_ptr<const SharedBytes> bytes, GroupId depends_on);

  // Moves some of what may be sent into `out`, which must be empty. Returns the group that must be logged before there
  // is any more to send, or 0.
  GroupId Take(GroupId logged, Piece& out);
  void Clear();

  size_t bytes() const { return bytes_.load(std::memory_order_relaxed); }
  // The memory that it takes, which leaves out the bytes that it shares.
  size_t footprint() const { return footprint_.load(std::memory_order_relaxed); }

 private:
  struct Segment {
    GroupId depends_on;
    Piece piece;

    size_t footprint() const { return sizeof(Segment) + piece.own.size(); }
  };

  void Add(Segment segment) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Count(size_t bytes, size_t footprint) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Mutex mutex_;
  std::deque<Segment> segments_ ABSL_GUARDED_BY(mutex_);
  std::atomic<size_t> bytes_ = 0;
  std::atomic<size_t> footprint_ = 0;
};

}  // namespace scoria
