#pragma once

#include <deque>

#include "server/clients/session.h"
#include "storage/engine/transaction.h"

namespace scoria {

class Client;
struct Clients;
struct Config;

// Tells everyone concerned of the effects of a committed transaction, which still holds its locks. `author` is null for
// the server's own work. Keys that blocked clients are waiting on are appended to `ready_keys`.
void DeliverEffects(Clients& clients, const Config& config, const Transaction& txn, const Client* author,
                    std::deque<DbKey>& ready_keys);

}  // namespace scoria
