// `maxmemory-clients`: one limit on the buffers of all clients together.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "server/clients/client.h"

namespace scoria {

// Closes the clients with the largest buffers until the rest are within the limit, and returns how many. One that has
// CLIENT NO-EVICT, a replica or a primary is neither counted nor closed, as in Redis.
uint64_t EvictClients(std::span<const std::shared_ptr<Client>> clients, const Config& config);

}  // namespace scoria
