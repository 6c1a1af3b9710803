#include "server/clients/client_eviction.h"

#include <algorithm>
#include <vector>

#include "server/config/config.h"

namespace scoria {
namespace {

constexpr int64_t kPatienceMs = 5000;

bool MayEvict(const Client& client) { return !client.no_evict && client.kind == ClientKind::kNormal && !client.killed; }

// Whether the server can do nothing for the client until that reads its output, or sends the rest of its input. One
// that waits for memory is not being read from, and may be unable to read until it has sent all that it means to.
bool IsUpToClient(const Client& client) {
  if (client.memory.is_waiting()) return false;
  return client.sending_bytes > 0 || (client.awaits_input && client.outbox.bytes() == 0);
}

}  // namespace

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
    if (!MayEvict(*client)) continue;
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

// Pushes cannot wait for memory. So if they overdraw the pool by much, those that are furthest behind get no time.
uint64_t EvictStalledClients(std::span<const std::shared_ptr<Client>> clients, const MemoryAccount& account,
                             const Config& config, int64_t now_ms) {
  size_t most_unsent = 0;
  for (const std::shared_ptr<Client>& client : clients) {
    if (!IsUpToClient(*client) || !MayEvict(*client)) client->excused_until_ms = now_ms;
    else most_unsent = std::max(most_unsent, client->outbox.bytes());
  }
  if (account.waiting() == 0 && account.room() >= 0) return 0;
  const bool is_flooded = std::cmp_greater(-account.room(), config.limits.memory.total / 4);

  uint64_t evicted = 0;
  for (const std::shared_ptr<Client>& client : clients) {
    if (client->excused_until_ms == now_ms || client->buffered_bytes() <= MemoryShare::kLittle) continue;
    const int64_t stalled_ms = now_ms - std::max<int64_t>(client->excused_until_ms, client->last_active_ms);
    if (stalled_ms < kPatienceMs && !(is_flooded && client->outbox.bytes() > most_unsent / 2)) continue;
    Log(LogLevel::kWarning, "Closing client {}, which holds {} bytes that others need, and is not {}", client->id,
        client->buffered_bytes(), client->sending_bytes > 0 ? "reading them" : "sending the rest");
    client->Kill();
    ++evicted;
  }
  return evicted;
}

}  // namespace scoria
