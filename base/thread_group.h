#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <thread>

#include "base/mutex.h"

namespace scoria {

// Threads that are told to stop without being waited for. Whoever stops one often holds a lock that it is waiting for,
// so joining it there would deadlock. Thread-safe.
class ThreadGroup {
 public:
  // The threads of all groups have the priority of the one that made the first, whoever starts them.
  ThreadGroup();
  ~ThreadGroup() { Join(); }

  // `body` must not throw. After Join it does not run at all.
  std::stop_source Start(const char* name, std::function<void(const std::stop_token&)> body);
  // Stops every thread, and waits for them.
  void Join();

 private:
  struct Member {
    std::atomic<bool> finished = false;
    std::jthread thread;
  };

  Mutex mutex_;
  std::list<Member> members_ ABSL_GUARDED_BY(mutex_);
  bool joined_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace scoria
