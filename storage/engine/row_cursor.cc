#include "storage/engine/row_cursor.h"

#include "storage/engine/engine.h"

namespace scoria {
namespace {

constexpr size_t kOwnRowsWorthChecking = 64;

}  // namespace

RowCursor::RowCursor(Transaction& txn, RowRange range, uint64_t max_skips)
    : txn_(txn),
      range_(std::move(range)),
      max_skips_(max_skips),
      may_meet_own_writes_(txn.writes_.rows().size() > kOwnRowsWorthChecking),
      stored_(OpenStored()) {
  Settle(range_.begin);
}

DiskCursor RowCursor::OpenStored() {
  txn_.RequireWorker();
  Engine& engine = txn_.engine_;
  const bool is_of_object = HoldsObjects(FamilyOf(range_.begin)) && range_.begin.size() >= kRowPrefixBytes;
  const GroupId last_write = is_of_object ? engine.LastWriteTo(IdInPrefix(range_.begin)) : engine.committer.committed();
  txn_.DependOn(last_write);
  engine.committer.WaitUntilApplied(last_write);
  spills_seen_ = txn_.spills_;
  return engine.disk.Scan(range_, max_skips_);
}

// Most walks write elsewhere, if at all. Looking once at each new row spares the transaction keeping them in order.
bool RowCursor::MayMeetOwnWrites() {
  for (const auto rows = txn_.writes_.rows(); !may_meet_own_writes_ && own_rows_checked_ < rows.size();) {
    const std::string_view row_key = rows[own_rows_checked_++].key();
    may_meet_own_writes_ = row_key >= range_.begin && row_key < range_.end;
  }
  return may_meet_own_writes_;
}

void RowCursor::Next() {
  if (spills_seen_ == txn_.spills_ && !MayMeetOwnWrites()) return stored_.Next();
  std::string after = std::string(key()) + '\0';
  if (stored_.valid() && stored_.key() < after) stored_.Next();
  Settle(std::move(after));
}

void RowCursor::Seek(std::string_view row_key) {
  std::string from(row_key);
  stored_.Seek(from);
  Settle(std::move(from));
}

void RowCursor::Settle(std::string from) {
  if (spills_seen_ != txn_.spills_) {  // Rows have left the transaction for a part of the disk that stored_ cannot see.
    stored_ = OpenStored();
    stored_.Seek(from);
    own_rows_checked_ = 0;
  }
  written_.reset();
  if (!MayMeetOwnWrites()) return;
  while (const Row* const own = txn_.writes_.FirstAtOrAfter(from)) {
    if (own->key() >= range_.end || (stored_.valid() && stored_.key() < own->key())) return;
    if (!stored_.paused_at().empty() && stored_.paused_at() <= own->key()) return;
    if (own->exists()) {
      written_ = *own;
      return;
    }
    if (stored_.valid() && stored_.key() == own->key()) stored_.Next();
    from.assign(own->key()).push_back('\0');
  }
}

}  // namespace scoria
