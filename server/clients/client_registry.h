#pragma once

#include <map>
#include <memory>
#include <vector>

#include "base/mutex.h"
#include "server/clients/client.h"

namespace scoria {

// The connected clients. Thread-safe.
class ClientRegistry {
 public:
  std::shared_ptr<Client> Add(Peer peer, std::function<void()> wake, int64_t now_ms);
  void Remove(ClientId id);

  std::shared_ptr<Client> Find(ClientId id) const;   // Null if it has gone.
  std::vector<std::shared_ptr<Client>> All() const;  // Oldest first.
  size_t size() const;
  MemoryAccount& memory() { return memory_; }

 private:
  MemoryAccount memory_;
  mutable Mutex mutex_;
  ClientId last_id_ ABSL_GUARDED_BY(mutex_) = 0;
  std::map<ClientId, std::shared_ptr<Client>> clients_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace scoria
