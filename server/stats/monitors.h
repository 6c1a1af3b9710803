#pragma once

#include <atomic>
#include <mutex>
#include <set>
#include <string_view>

#include "server/clients/client.h"

namespace scoria {

// The clients that have sent MONITOR. Thread-safe.
class Monitors {
 public:
  bool active() const { return active_; }

  void Add(Client& client) {
    const std::lock_guard lock(mutex_);
    clients_.insert(&client);
    client.monitoring = active_ = true;
  }

  void Forget(Client& client) {
    if (!client.monitoring.exchange(false)) return;
    const std::lock_guard lock(mutex_);
    clients_.erase(&client);
    active_ = !clients_.empty();
  }

  void Feed(std::string_view line, const PushTerms& terms) {
    const std::lock_guard lock(mutex_);
    for (Client* client : clients_) client->Push(terms, [&](Reply& push) { push.Status(line); });
  }

 private:
  std::mutex mutex_;
  std::set<Client*> clients_;
  std::atomic<bool> active_ = false;
};

}  // namespace scoria
