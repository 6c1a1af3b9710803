#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "encoding/row_key.h"

namespace scoria {

class Database;
class TombstoneHints;

inline constexpr uint64_t kAnySkips = UINT64_MAX;

// Walks a range of rows forwards, as they were when it was made. Throws StorageError rather than end early.
//
// RocksDB steps over each deleted row that no compaction has removed yet. A cursor that has met many leaves a hint when
// it closes. RocksDB counts them by thread, so a cursor stays on the one that made it.
class DiskCursor {
 public:
  // A move that would step over more than `max_skips` deleted or overwritten rows pauses instead.
  DiskCursor(std::shared_ptr<const Database> database, TombstoneHints& hints, RowRange range, uint64_t max_skips);
  DiskCursor(DiskCursor&&) noexcept;
  DiskCursor& operator=(DiskCursor&&) noexcept;
  ~DiskCursor();

  bool valid() const { return !key_.empty(); }
  std::string_view key() const { return key_; }
  std::string_view value() const;
  void Next();
  void Seek(std::string_view row_key);

  // Empty unless the cursor has paused. It is then not valid, and has passed every row before this key.
  std::string_view paused_at() const { return paused_at_; }
  // The tombstones that it has stepped over.
  uint64_t skipped() const;

 private:
  struct State;

  // After a move from `from`, when this thread had skipped `skipped_before` tombstones.
  void Settle(std::string_view from, uint64_t skipped_before);

  std::unique_ptr<State> state_;
  std::string key_;
  std::string paused_at_;
};

}  // namespace scoria
