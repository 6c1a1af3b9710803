#include "storage/log/commit_log.h"

#include <utility>

namespace scoria {

void CommitLog::SetListener(std::function<void()> listener) {
  const MutexLock lock(mutex_);
  listener_ = std::move(listener);
}

void CommitLog::Expedite(GroupId group) {
  MutexLock lock(mutex_);
  if (group < open_group_ || std::exchange(write_wanted_, true)) return;
  lock.Unlock();
  work_.NotifyOne();
}

void CommitLog::WaitFor(const std::atomic<GroupId>& mark, GroupId group, Deadline deadline) {
  if (mark >= group) return;
  Expedite(group);
  const MutexLock lock(mutex_);
  while (mark < group) {
    if (failure_) std::rethrow_exception(failure_);
    if (!progress_.Wait(mutex_, deadline)) return;
  }
}

void CommitLog::WaitForRoom() {
  if (congested()) WaitUntilAllApplied();
}

void CommitLog::Sync(Deadline deadline) {
  MutexLock lock(mutex_);
  const GroupId group = committed_;
  sync_wanted_ |= synced_ < group;
  lock.Unlock();
  work_.NotifyOne();
  WaitFor(synced_, group, deadline);
  WaitFor(applied_, group, deadline);
}

CommitLog::Totals CommitLog::totals() {
  const MutexLock lock(mutex_);
  return totals_;
}

}  // namespace scoria
