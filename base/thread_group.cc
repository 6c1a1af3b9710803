#include "base/thread_group.h"

#include <pthread.h>

namespace scoria {

std::stop_source ThreadGroup::Start(const char* name, std::function<void(const std::stop_token&)> body) {
  const MutexLock lock(mutex_);
  if (joined_) return {};
  members_.remove_if([](const Member& member) { return member.finished.load(); });
  Member& member = members_.emplace_back();
  member.thread = std::jthread([&member, name, body = std::move(body)](const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), name);
    body(stop);
    member.finished = true;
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
