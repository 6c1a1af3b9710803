#pragma once

#include <atomic>
#include <cstdint>

namespace scoria {

class LiveConfig;
class Routes;
class RunningScripts;
class Store;
struct Clients;
struct Subsystems;
struct Telemetry;

// What admission must know of replication, which keeps it up to date.
struct ReplicationHealth {
  std::atomic<int64_t> good_replicas = 0;  // Heard from within `min-replicas-max-lag`.
  std::atomic<bool> cut_off = false;       // A replica that is not hearing from its primary.
  std::atomic<bool> loading = false;       // A replica that has nothing to serve until its full sync ends.
};

// The parts that it takes to run a command, whoever it comes from. All of them are thread-safe.
struct Runtime {
  Store& store;
  LiveConfig& config;
  Clients& clients;
  Telemetry& telemetry;
  RunningScripts& running_scripts;
  const ReplicationHealth& replication;
  const Routes& routes;
  Subsystems& subsystems;  // Passed on to handlers. Nothing below them can see into it.

  int64_t NowMs() const;
};

}  // namespace scoria
