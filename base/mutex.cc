#include "base/mutex.h"

#include <utility>

namespace scoria {

bool Condition::Wait(Mutex& mutex, Deadline deadline) {
  std::unique_lock lock(mutex.mutex_, std::adopt_lock);
  bool notified = true;
  if (deadline == kNever) variable_.wait(lock);
  else notified = variable_.wait_until(lock, deadline) == std::cv_status::no_timeout;
  lock.release();
  return notified;
}

void Signal::Raise() {
  const MutexLock lock(mutex_);
  raised_ = true;
  changed_.NotifyOne();
}

bool Signal::Wait(Deadline deadline, const std::stop_token& stop) {
  const std::stop_callback on_stop(stop, [this] { Raise(); });
  const MutexLock lock(mutex_);
  while (!raised_ && changed_.Wait(mutex_, deadline)) continue;
  return std::exchange(raised_, false) && !stop.stop_requested();
}

}  // namespace scoria
