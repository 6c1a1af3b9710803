#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace scoria {

class AccessControl;
class BlockedClients;
class Checkpoints;
class Client;
class ClientRegistry;
class DenialLog;
class Failover;
class Functions;
class LatencyMonitor;
class LiveConfig;
class MemoryGovernor;
class Monitors;
class Pause;
class PubSub;
class Reclaimer;
class Replicas;
class Replication;
class RunningScripts;
class Saver;
class ScanCursors;
class ScheduledBackups;
class Scripts;
class SlowLog;
class SpaceMonitor;
class Stats;
class Store;
class Tracking;
class Watches;
struct Config;
struct StoreEnvironment;

// Everything that clients share, but for sockets: see Network. All of it is thread-safe.
class Server {
 public:
  // Opens the data directory. Throws StorageError.
  Server(const Config& config, const StoreEnvironment& environment);
  // Syncs the log.
  ~Server();

  Store& store();
  LiveConfig& config();
  Stats& stats();
  ClientRegistry& clients();
  BlockedClients& blocked_clients();
  AccessControl& access();
  DenialLog& denial_log();
  PubSub& pubsub();
  Watches& watches();
  Tracking& tracking();
  Pause& pause();
  MemoryGovernor& memory_governor();
  Monitors& monitors();
  SlowLog& slow_log();
  LatencyMonitor& latency_monitor();
  RunningScripts& running_scripts();
  Scripts& scripts();
  Functions& functions();
  ScanCursors& scan_cursors();
  Checkpoints& checkpoints();
  Saver& saver();
  ScheduledBackups& backups();
  Reclaimer& reclaimer();
  SpaceMonitor& space_monitor();
  Replication& replication();
  Replicas& replicas();
  Failover& failover();

  const std::string& run_id() const;
  int64_t NowMs() const;

  // Applies `change` to a copy of the settings, and puts that into effect unless it throws.
  void Reconfigure(const std::function<void(Config&)>& change);

  // Ends a client's MULTI, watches, subscriptions, tracking and monitoring.
  void Detach(Client& client);
  // Drops every trace of a client that has gone.
  void Forget(Client& client);

  // The background work runs on threads of its own between these two. Tests take its steps by hand instead.
  void StartBackgroundWork();
  void StopBackgroundWork();
  bool SweepExpiredKeys();                  // Returns true if there may be more.
  std::chrono::milliseconds SampleSpace();  // Returns the time until the next sample.
  bool EvictKeys();                         // Returns true if there may be more.
  void TendClients();
  void BackUpIfDue();

  // `handler` is what RequestShutdown calls. Set it before any client connects.
  void OnShutdownRequest(std::function<void()> handler);
  void RequestShutdown();

 private:
  bool MayRemoveKeys();

  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace scoria
