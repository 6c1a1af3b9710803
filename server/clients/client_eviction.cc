#include "server/clients/client_eviction.h"

#include <algorithm>
#include <vector>

#include "server/config/config.h"

namespace scoria {

uint64_t EvictClients(std::span<const std::shared_ptr<Client>> clients, const Config& config) {
  const uint64_t limit = config.maxmemory_clients.Of(config.limits.memory.total);
  if (limit == 0) return 0;

  struct Candidate {
    uint64_t bytes;  // Read once, since the client runs on meanwhile.
    Client* client;
  };
  std::vector<Candidate> candidates;
  uint64_t total = 0;
  for (const std::shared_ptr<Client>& client : clients) {
    if (client->no_evict || client->kind != ClientKind::kNormal || client->killed) continue;
    total += candidates.emplace_back(Candidate{client->buffered_bytes(), client.get()}).bytes;
  }
  if (total <= limit) return 0;

  std::ranges::sort(candidates, std::greater(), &Candidate::bytes);
  uint64_t evicted = 0;
  for (; total > limit; ++evicted) {
    const auto [bytes, client] = candidates[evicted];
    Log(LogLevel::kWarning, "Closing client {}, which holds {} bytes, to keep within maxmemory-clients", client->id,
        bytes);
    client->Kill();
    total -= bytes;
  }
  return evicted;
}

}  // namespace scoria
