#include "server/clients/scan_cursors.h"

#include <utility>

#include "base/random.h"
#include "storage/engine/scan_cursor.h"

namespace scoria {
namespace {

constexpr size_t kBytesPerEntry = 128;

}  // namespace

uint64_t ScanCursors::Save(std::string position) {
  const MutexLock lock(mutex_);
  bytes_ += kBytesPerEntry + position.size();
  while (bytes_ > max_bytes_ && !entries_.empty()) {
    std::list<uint64_t>& victims = used_.empty() ? unused_ : used_;
    bytes_ -= kBytesPerEntry + entries_.extract(victims.front()).mapped().position.size();
    victims.pop_front();
  }
  uint64_t cursor = 0;
  while (cursor == 0 || entries_.contains(cursor)) cursor = RandomBelow(uint64_t{1} << kCursorBits);
  entries_[cursor] = {.position = std::move(position), .place = unused_.insert(unused_.end(), cursor)};
  return cursor;
}

std::optional<std::string> ScanCursors::Resume(uint64_t cursor) {
  const MutexLock lock(mutex_);
  const auto found = entries_.find(cursor);
  if (found == entries_.end()) return std::nullopt;
  Entry& entry = found->second;
  used_.splice(used_.end(), std::exchange(entry.used, true) ? used_ : unused_, entry.place);
  return entry.position;
}

}  // namespace scoria
