#include "storage/rocks/tombstone_hints.h"

#include <algorithm>
#include <utility>

namespace scoria {
namespace {

constexpr size_t kMaxHints = 128;
constexpr size_t kMaxHintKeyBytes = 256;

bool BelongTogether(const RowRange& a, const RowRange& b) {
  const Family family = FamilyOf(a.begin);
  if (family != FamilyOf(b.begin)) return false;
  if (a.begin <= b.end && b.begin <= a.end) return true;
  return HoldsObjects(family) && a.begin.compare(0, kRowPrefixBytes, b.begin, 0, kRowPrefixBytes) == 0;
}

}  // namespace

void TombstoneHints::Note(Hint hint) {
  RowRange& rows = hint.rows;
  if (rows.begin.size() > kMaxHintKeyBytes) rows.begin = rows.begin.substr(0, kMaxHintKeyBytes);
  if (rows.end.size() > kMaxHintKeyBytes) rows.end = RowsStartingWith(rows.end.substr(0, kMaxHintKeyBytes)).end;
  const MutexLock lock(mutex_);
  hints_.remove_if([&](const Hint& other) {
    if (!BelongTogether(rows, other.rows)) return false;
    rows = {std::min(rows.begin, other.rows.begin), std::max(rows.end, other.rows.end)};
    hint.skipped += other.skipped;
    return true;
  });
  hints_.push_back(std::move(hint));
  if (hints_.size() > kMaxHints) hints_.pop_front();
}

std::vector<RowRange> TombstoneHints::Take(absl::FunctionRef<bool(const Hint&)> is_due) {
  MutexLock lock(mutex_);
  std::list<Hint> hints = std::exchange(hints_, {});
  lock.Unlock();
  std::vector<RowRange> due;
  for (Hint& hint : hints) {
    if (is_due(hint)) due.push_back(std::move(hint.rows));
    else Note(std::move(hint));
  }
  return due;
}

}  // namespace scoria
