#include "server/access/denial_log.h"

#include <algorithm>

namespace scoria {
namespace {

constexpr int64_t kGroupingMs = 60'000;
constexpr size_t kMaxNameBytes = 1024;

}  // namespace

void DenialLog::Record(Entry entry, size_t max_entries) {
  entry.denial.object = entry.denial.object.substr(0, kMaxNameBytes);
  entry.username = entry.username.substr(0, kMaxNameBytes);
  const MutexLock lock(mutex_);
  ++totals_[static_cast<size_t>(entry.denial.reason)];
  const auto alike = std::ranges::find_if(entries_, [&](const Entry& old) {
    return old.denial.reason == entry.denial.reason && old.denial.object == entry.denial.object &&
           old.context == entry.context && old.username == entry.username &&
           entry.updated_ms - old.updated_ms < kGroupingMs;
  });
  if (alike == entries_.end()) {
    entry.id = next_id_++;
  } else {
    entry.id = alike->id;
    entry.count += alike->count;
    entry.created_ms = alike->created_ms;
    entries_.erase(alike);
  }
  entries_.push_front(std::move(entry));
  while (entries_.size() > max_entries) entries_.pop_back();
}

std::deque<DenialLog::Entry> DenialLog::entries() const {
  const MutexLock lock(mutex_);
  return entries_;
}

uint64_t DenialLog::total(Denial::Reason reason) const {
  const MutexLock lock(mutex_);
  return totals_[static_cast<size_t>(reason)];
}

void DenialLog::Clear() {
  const MutexLock lock(mutex_);
  entries_.clear();
}

}  // namespace scoria
