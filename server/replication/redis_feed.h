// Feeding those that speak Redis's protocol: an RDB file, and then the store's command stream.
//
// A Redis does not say what version it is, and one that is sent a command which it lacks logs an error, drops the whole
// MULTI, and goes on. But it does refuse an RDB file that is too new, or that needs a module. So the file is the test.
// A replica is sent only those commands that its greeting or its last file vouches for. At any other it is dropped, and
// its next full sync is in the version that the command needs.
#pragma once

#include <cstdint>
#include <stop_token>
#include <string>

#include "server/replication/feed.h"
#include "storage/log/command_stream.h"

namespace scoria {

struct RedisSync {
  Greeting greeting;
  bool is_psync = false;  // Otherwise it is SYNC, whose sender knows nothing of offsets.
  std::string id;
  uint64_t offset = 0;  // Of the last byte that it has, counting from 1.
};

// As those of feed.h, these need a thread of their own, and throw std::exception.

// Goes on from the replica's offset if it can, and otherwise starts with a file. Returns only if it has refused.
void FeedRedis(const FeedSource& source, Client& client, const std::stop_token& stop, const RedisSync& sync,
               const CommandStream::Subscription& subscription, FeedState& state);

// All of the data at one moment, or only the functions, for `redis-cli --rdb` and its kin.
void FeedRdbFile(const FeedSource& source, Client& client, const std::stop_token& stop, const Greeting& greeting);

}  // namespace scoria
