#include "server/clients/client_eviction.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "server/config/config.h"

namespace scoria {
namespace {

constexpr int64_t kPatienceMs = 5000;

bool MayEvict(const Client& client) {
  return !client.no_evict && client.kind == ClientKind::kNormal && !client.killed();
}

// Whether the server can do nothing for the client until that reads its output, or sends the rest of its input. One
// that waits for memory is not being read from, and may be unable to read until it has sent all that it means to.
bool IsUpToClient(const Client& client) {
  if (client.memory.is_waiting()) return false;
  return client.sending_bytes > 0 || (client.awaits_input && client.outbox.bytes() == 0);
}

struct Candidate {
  explicit Candidate(Client& client) : bytes(client.buffered_bytes()), client(&client) {}

  uint64_t bytes;  // Read once, since the client runs on meanwhile.
  Client* client;
};

// Until the rest hold no more than `limit`.
uint64_t EvictLargest(std::vector<Candidate> candidates, uint64_t limit, std::string_view reason) {
  uint64_t total = 0;
  for (const Candidate& candidate : candidates) total += candidate.bytes;
  if (total <= limit) return 0;
  std::ranges::sort(candidates, std::greater(), &Candidate::bytes);
  uint64_t evicted = 0;
  for (; total > limit; ++evicted) {
    const auto [bytes, client] = candidates[evicted];
    Log(LogLevel::kWarning, "Closing client {}, which holds {} bytes, {}", client->id, bytes, reason);
    client->Kill();
    total -= bytes;
  }
  return evicted;
}

}  // namespace

uint64_t EvictClients(std::span<const std::shared_ptr<Client>> clients, const Config& config) {
  const uint64_t limit = config.maxmemory_clients.Of(config.limits.memory.total);
  if (limit == 0) return 0;
  std::vector<Candidate> candidates;
  for (const std::shared_ptr<Client>& client : clients) {
    if (MayEvict(*client)) candidates.emplace_back(*client);
  }
  return EvictLargest(std::move(candidates), limit, "to keep within maxmemory-clients");
}

uint64_t EvictStalledClients(std::span<const std::shared_ptr<Client>> clients, const MemoryAccount& account,
                             const Config& config, int64_t now_ms) {
  std::vector<Candidate> holding_turn;
  std::vector<Candidate> holding_pool;
  for (const std::shared_ptr<Client>& client : clients) {
    if (!IsUpToClient(*client) || !MayEvict(*client)) {
      client->excused_until_ms = now_ms;
    } else if (now_ms - std::max<int64_t>(client->excused_until_ms, client->last_active_ms) >= kPatienceMs) {
      (client->memory.has_turn() ? holding_turn : holding_pool).emplace_back(*client);
    }
  }
  if (account.waiting() == 0 && account.room() >= 0) return 0;
  if (account.waiting() == 0) holding_turn.clear();
  constexpr std::string_view kReason = "because others need them, and it has stalled";
  return EvictLargest(std::move(holding_turn), 0, kReason) +
         EvictLargest(std::move(holding_pool), config.limits.memory.client_pool() / 2, kReason);
}

}  // namespace scoria
