#pragma once

#include <optional>
#include <string_view>

#include "storage/engine/transaction.h"
#include "storage/rocks/disk.h"

namespace scoria {

// Walks a range of rows forwards as a transaction sees them: every committed write (invariant I4), under its own. The
// transaction may write meanwhile, and the cursor sees whatever is written ahead of it. Needs a worker.
class RowCursor {
 public:
  RowCursor(Transaction& txn, RowRange range, uint64_t max_skips = kAnySkips);

  bool valid() const { return written_ || stored_.valid(); }
  // Both are valid until the cursor moves.
  std::string_view key() const { return written_ ? written_->key() : stored_.key(); }
  std::string_view value() const { return written_ ? written_->value() : stored_.value(); }

  void Next();
  // To the first row at or after `row_key`, which must not precede the range.
  void Seek(std::string_view row_key);

  // As DiskCursor's.
  std::string_view paused_at() const { return valid() ? std::string_view() : stored_.paused_at(); }
  uint64_t skipped() const { return stored_.skipped(); }

 private:
  DiskCursor OpenStored();
  bool MayMeetOwnWrites();
  // Moves to the first live row at or after `from`, given that stored_ is at its own first such row.
  void Settle(std::string from);

  Transaction& txn_;
  RowRange range_;
  uint64_t max_skips_;
  uint64_t spills_seen_ = 0;
  size_t own_rows_checked_ = 0;
  bool may_meet_own_writes_;
  DiskCursor stored_;
  std::optional<Row> written_;  // The current row, if it is the transaction's own.
};

}  // namespace scoria
