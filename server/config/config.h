#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "server/config/keyspace_events.h"
#include "storage/durability.h"
#include "storage/limits.h"
#include "storage/log.h"

namespace scoria {

// The value of every setting, with its default. settings.cc names and describes them.
struct Config {
  std::string config_file;  // Absolute, or empty if the server started without one.

  std::vector<std::string> bind = {"127.0.0.1"};
  int64_t port = 6379;
  std::string unixsocket;
  int64_t unixsocketperm = 0;
  int64_t tcp_backlog = 511;
  int64_t tcp_keepalive_s = 300;
  bool protected_mode = true;
  std::string requirepass;
  int64_t maxclients = 10000;
  int64_t timeout_s = 0;
  int64_t client_query_buffer_limit = 1 << 30;
  int64_t io_threads = 0;

  LogLevel loglevel = LogLevel::kNotice;
  std::string logfile;

  std::string dir = "data";
  int64_t databases = 16;
  SyncPolicy appendfsync = SyncPolicy::kEverySecond;
  int64_t maxmemory = 0;
  int64_t hot_tier_size = -1;
  KeyspaceEvents keyspace_events;
  Limits limits;  // LiveConfig sets `limits.memory` from `maxmemory`.

  uint64_t max_request_bytes() const {
    return std::min<uint64_t>(client_query_buffer_limit, limits.memory.one_request());
  }
};

}  // namespace scoria
