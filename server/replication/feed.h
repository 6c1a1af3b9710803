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
};

// These write to a client at the pace that it reads, so each needs a thread of its own. They throw std::exception:
// Stopped, if asked to stop.

// The records that follow `offset` in the era `id`, for as long as they are wanted; or, if the backlog does not have
// them, a checkpoint and the records after that.
[[noreturn]] void FeedReplica(const FeedSource& source, Client& client, const std::stop_token& stop,
                              const std::string& id, uint64_t offset, FeedState& state);

// All of the data at one moment, as the RDB file with which Redis answers SYNC.
void FeedRdbFile(const FeedSource& source, Client& client, const std::stop_token& stop);

}  // namespace scoria
