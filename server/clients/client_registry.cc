#include "server/clients/client_registry.h"

namespace scoria {

std::shared_ptr<Client> ClientRegistry::Add(Peer peer, std::function<void()> wake, int64_t now_ms) {
  const MutexLock lock(mutex_);
  const ClientId id = ++last_id_;
  return clients_[id] = std::make_shared<Client>(id, std::move(peer), std::move(wake), now_ms, memory_);
}

void ClientRegistry::Remove(ClientId id) {
  const MutexLock lock(mutex_);
  if (const auto entry = clients_.extract(id)) entry.mapped()->ReleaseMemory();
}

std::shared_ptr<Client> ClientRegistry::Find(ClientId id) const {
  const MutexLock lock(mutex_);
  const auto found = clients_.find(id);
  return found == clients_.end() ? nullptr : found->second;
}

std::vector<std::shared_ptr<Client>> ClientRegistry::All() const {
  const MutexLock lock(mutex_);
  std::vector<std::shared_ptr<Client>> all;
  all.reserve(clients_.size());
  for (const auto& [id, client] : clients_) all.push_back(client);
  return all;
}

size_t ClientRegistry::size() const {
  const MutexLock lock(mutex_);
  return clients_.size();
}

}  // namespace scoria
