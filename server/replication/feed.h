#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "server/clients/client.h"

namespace scoria {

class Checkpoints;
class LiveConfig;
class Stats;
class Store;

struct FeedSource {
  Store& store;
  Checkpoints& checkpoints;
  const LiveConfig& config;
  Stats& stats;
};

// What a feed and the thread that tends it share.
struct FeedState {
  std::atomic<bool> online = false;  // It is past any full sync.
  std::atomic<bool> sync_wanted = false;
  // For a Redis. Its acknowledgements mean nothing until it has been sent the data.
  std::atomic<bool> has_data = false;
  Signal acknowledged;
};

// Sends a Scoria the records that follow `offset` in the era `id`, for as long as they are wanted; or, if the backlog
// does not have them, a checkpoint and the records after that. It goes at the pace that the client reads, so it needs a
// thread of its own. Throws std::exception: Stopped, if asked to stop.
[[noreturn]] void FeedReplica(const FeedSource& source, Client& client, const std::stop_token& stop,
                              const std::string& id, uint64_t offset, FeedState& state);

}  // namespace scoria
