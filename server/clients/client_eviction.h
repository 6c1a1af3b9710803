// Closing clients for the memory that they hold. One that has CLIENT NO-EVICT, a replica or a primary is never closed.
// Call each from one thread. Each returns how many it has closed.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "server/clients/client.h"

namespace scoria {

// `maxmemory-clients`, as in Redis: closes the clients with the largest buffers until the rest are within it.
uint64_t EvictClients(std::span<const std::shared_ptr<Client>> clients, const Config& config);

// While memory is short, closes those that are the cause: they neither read nor send, and they hold the turn, or
// between them most of the pool.
uint64_t EvictStalledClients(std::span<const std::shared_ptr<Client>> clients, const MemoryAccount& account,
                             const Config& config, int64_t now_ms);

}  // namespace scoria
