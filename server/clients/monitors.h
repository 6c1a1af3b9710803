#pragma once

#include <atomic>
#include <set>
#include <string_view>

#include "base/mutex.h"
#include "server/clients/broadcast.h"

namespace scoria {

// The clients that have sent MONITOR. Thread-safe.
class Monitors {
 public:
  bool active() const { return active_; }

  void Add(Client& client) {
    const MutexLock lock(mutex_);
    clients_.insert(&client);
    client.monitoring = active_ = true;
  }

  void Forget(Client& client) {
    if (!client.monitoring.exchange(false)) return;
    const MutexLock lock(mutex_);
    clients_.erase(&client);
    active_ = !clients_.empty();
  }

  void Feed(std::string_view line, const PushTerms& terms) {
    const MutexLock lock(mutex_);
    const auto write = [&](Reply& push) { push.Status(line); };
    Broadcast broadcast(terms, write);
    for (Client* client : clients_) broadcast.SendTo(*client);
  }

 private:
  Mutex mutex_;
  std::set<Client*> clients_ ABSL_GUARDED_BY(mutex_);
  std::atomic<bool> active_ = false;
};

}  // namespace scoria
