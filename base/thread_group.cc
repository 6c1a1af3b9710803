#include "base/thread_group.h"

#include <pthread.h>

#include <future>
#include <utility>

namespace scoria {
namespace {

// A thread inherits its parent's priority, and may not raise it. Commands run on workers, whose priority is low, and
// start such things as a replica's feed. So this thread is the parent of them all.
class Launcher {
 public:
  static Launcher& Get() {
    static Launcher launcher;
    return launcher;
  }

  std::jthread Launch(std::function<std::jthread()> make) {
    const MutexLock one_at_a_time(mutex_);
    order_ = std::packaged_task<std::jthread()>(std::move(make));
    std::future<std::jthread> made = order_.get_future();
    ordered_.Raise();
    return made.get();
  }

 private:
  Mutex mutex_;
  Signal ordered_;
  std::packaged_task<std::jthread()> order_;
  const std::jthread thread_{[this](const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), "launcher");
    while (ordered_.Wait(kNever, stop)) std::exchange(order_, {})();
  }};
};

}  // namespace

ThreadGroup::ThreadGroup() { Launcher::Get(); }

std::stop_source ThreadGroup::Start(const char* name, std::function<void(const std::stop_token&)> body) {
  const MutexLock lock(mutex_);
  if (joined_) return {};
  members_.remove_if([](const Member& member) { return member.finished.load(); });
  Member& member = members_.emplace_back();
  member.thread = Launcher::Get().Launch([&] {
    return std::jthread([&member, name, body = std::move(body)](const std::stop_token& stop) {
      pthread_setname_np(pthread_self(), name);
      body(stop);
      member.finished = true;
    });
  });
  return member.thread.get_stop_source();
}

void ThreadGroup::Join() {
  MutexLock lock(mutex_);
  joined_ = true;
  std::list<Member> members = std::move(members_);
  lock.Unlock();
  for (Member& member : members) member.thread.request_stop();
}

}  // namespace scoria
