#include "server/clients/scan_cursors.h"

#include <utility>

#include "base/random.h"
#include "storage/engine/scan_cursor.h"

namespace scoria {
namespace {

size_t BytesOfEntry(const ScanProgress& progress) { return 128 + progress.position.size(); }

}  // namespace

uint64_t ScanCursors::Save(ScanProgress progress) {
  const size_t bytes = BytesOfEntry(progress);
  const MutexLock lock(mutex_);
  while (unused_.bytes + used_.bytes + bytes > max_bytes_ && !entries_.empty()) {
    Queue& larger = used_.bytes > unused_.bytes ? used_ : unused_;
    larger.bytes -= BytesOfEntry(entries_.extract(larger.cursors.front()).mapped().progress);
    larger.cursors.pop_front();
  }
  uint64_t cursor = 0;
  while (cursor == 0 || entries_.contains(cursor)) cursor = RandomBelow(uint64_t{1} << kCursorBits);
  entries_[cursor] = {.progress = std::move(progress), .place = unused_.cursors.insert(unused_.cursors.end(), cursor)};
  unused_.bytes += bytes;
  return cursor;
}

std::optional<ScanProgress> ScanCursors::Resume(uint64_t cursor) {
  const MutexLock lock(mutex_);
  const auto found = entries_.find(cursor);
  if (found == entries_.end()) return std::nullopt;
  Entry& entry = found->second;
  Queue& from = std::exchange(entry.used, true) ? used_ : unused_;
  from.bytes -= BytesOfEntry(entry.progress);
  used_.bytes += BytesOfEntry(entry.progress);
  used_.cursors.splice(used_.cursors.end(), from.cursors, entry.place);
  return entry.progress;
}

}  // namespace scoria
