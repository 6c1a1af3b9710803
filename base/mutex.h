// The standard mutex and condition variable, marked up for Clang's thread-safety analysis, which tools/lint runs. Say
// what a mutex guards with ABSL_GUARDED_BY, and what a method needs with ABSL_EXCLUSIVE_LOCKS_REQUIRED.
//
// Abseil's own Mutex would do, but ThreadSanitizer cannot see into a packaged build of it.
#pragma once

#include <absl/base/thread_annotations.h>

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

namespace scoria {

using Deadline = std::chrono::steady_clock::time_point;
inline constexpr Deadline kNever = Deadline::max();
inline Deadline After(std::chrono::milliseconds time) {
  return time < std::chrono::hours(1'000'000) ? std::chrono::steady_clock::now() + time : kNever;
}

class ABSL_LOCKABLE Mutex {
  friend class Condition;
  friend class MutexLock;
  std::mutex mutex_;
};

class ABSL_SCOPED_LOCKABLE MutexLock {
 public:
  explicit MutexLock(Mutex& mutex) ABSL_EXCLUSIVE_LOCK_FUNCTION(mutex) : lock_(mutex.mutex_) {}
  ~MutexLock() ABSL_UNLOCK_FUNCTION() {}  // NOLINT(modernize-use-equals-default): GCC wants a body here.

  void Unlock() ABSL_UNLOCK_FUNCTION() { lock_.unlock(); }
  void Lock() ABSL_EXCLUSIVE_LOCK_FUNCTION() { lock_.lock(); }

 private:
  std::unique_lock<std::mutex> lock_;
};

// Wait in a loop. It takes no predicate, because the analysis would not know that a lambda holds the mutex.
class Condition {
 public:
  // Returns false at the deadline.
  bool Wait(Mutex& mutex, Deadline deadline = kNever) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  void NotifyOne() { variable_.notify_one(); }
  void NotifyAll() { variable_.notify_all(); }

 private:
  std::condition_variable variable_;
};

// Tells one thread to look again at whatever it is waiting for. If it is not waiting yet, its next wait returns at
// once.
class Signal {
 public:
  void Raise();
  // Returns false at the deadline, or once `stop` is requested.
  bool Wait(Deadline deadline = kNever, const std::stop_token& stop = {});

 private:
  Mutex mutex_;
  Condition changed_;
  bool raised_ ABSL_GUARDED_BY(mutex_) = false;
};

inline void SleepUnlessStopped(std::chrono::milliseconds time, const std::stop_token& stop) {
  Signal().Wait(After(time), stop);
}

}  // namespace scoria
