#include "server/app/server.h"

#include <absl/cleanup/cleanup.h>

#include <list>

#include "base/log.h"
#include "base/periodic_task.h"
#include "base/random.h"
#include "server/access/denial_log.h"
#include "server/clients/access_control.h"
#include "server/clients/client_eviction.h"
#include "server/clients/client_registry.h"
#include "server/clients/memory_governor.h"
#include "server/clients/pause.h"
#include "server/clients/pubsub.h"
#include "server/clients/scan_cursors.h"
#include "server/clients/tracking.h"
#include "server/clients/watches.h"
#include "server/exec/executor.h"
#include "server/exec/multi.h"
#include "server/link/tls_context.h"
#include "server/replication/failover.h"
#include "server/replication/replicas.h"
#include "server/replication/replication.h"
#include "server/scripting/functions.h"
#include "server/scripting/running_scripts.h"
#include "server/scripting/scripts.h"
#include "server/stats/latency_monitor.h"
#include "server/stats/monitors.h"
#include "server/stats/slow_log.h"
#include "server/stats/stats.h"
#include "storage/backup/saver.h"
#include "storage/backup/scheduled_backups.h"
#include "storage/maintenance/evictor.h"
#include "storage/maintenance/reclaimer.h"
#include "storage/maintenance/space_monitor.h"
#include "storage/maintenance/sweeper.h"

namespace scoria {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t kOvershootShare = 16;  // Past `maxdisk` by this part of it, writers wait for eviction.

StoreTuning TuningFor(const Config& config) {
  StoreTuning tuning{.memory = config.limits.memory,
                     .sync = config.appendfsync,
                     .backlog = {.bytes = static_cast<uint64_t>(config.replication.backlog_bytes),
                                 .bytes_while_read = config.output_limits.replica.hard_bytes}};
  if (config.hot_tier_size >= 0) tuning.hot_tier_bytes = config.hot_tier_size;
  return tuning;
}

}  // namespace

struct Server::Parts {
  Parts(Server& server, const Config& settings, const StoreEnvironment& environment)
      : server(server),
        config(settings),
        store({.directory = settings.dir,
               .databases = static_cast<DbIndex>(settings.databases),
               .role = settings.replication.primary ? Role::kMirror : Role::kPrimary,
               .tuning = TuningFor(*config.Get()),
               .environment = environment}) {}

  Server& server;
  const std::string run_id = SecureRandomHex(40);
  LiveConfig config;
  Store store;
  Stats stats;
  ClientRegistry clients;
  MemoryGovernor memory_governor{store, clients.memory()};
  BlockedClients blocked_clients;
  PubSub pubsub;
  Watches watches;
  Tracking tracking{clients};
  Pause pause;
  AccessControl access{*config.Get(), clients, pubsub};
  DenialLog denial_log;
  Monitors monitors;
  SlowLog slow_log;
  LatencyMonitor latency_monitor;
  RunningScripts running_scripts;
  Scripts scripts;
  Functions functions;
  ScanCursors scan_cursors;
  Checkpoints checkpoints{store};
  Saver saver{store, checkpoints};
  ScheduledBackups backups{store.clock(), checkpoints};
  Reclaimer reclaimer{store};
  Sweeper sweeper{store};
  SpaceMonitor space_monitor{store, reclaimer};
  Evictor evictor{store, reclaimer};
  Replicas replicas{server};
  Replication replication{server};
  Failover failover{server};
  std::function<void()> on_shutdown_request;
  std::list<PeriodicTask> background_work;
};

Server::Server(const Config& config, const StoreEnvironment& environment)
    : parts_(std::make_unique<Parts>(*this, config, environment)) {
  Reconfigure([&](Config& settings) { settings.dir = store().directory().path(); });
  SampleSpace();
}

Server::~Server() { StopBackgroundWork(); }

Store& Server::store() { return parts_->store; }
LiveConfig& Server::config() { return parts_->config; }
Stats& Server::stats() { return parts_->stats; }
ClientRegistry& Server::clients() { return parts_->clients; }
BlockedClients& Server::blocked_clients() { return parts_->blocked_clients; }
AccessControl& Server::access() { return parts_->access; }
DenialLog& Server::denial_log() { return parts_->denial_log; }
PubSub& Server::pubsub() { return parts_->pubsub; }
Watches& Server::watches() { return parts_->watches; }
Tracking& Server::tracking() { return parts_->tracking; }
Pause& Server::pause() { return parts_->pause; }
MemoryGovernor& Server::memory_governor() { return parts_->memory_governor; }
Monitors& Server::monitors() { return parts_->monitors; }
SlowLog& Server::slow_log() { return parts_->slow_log; }
LatencyMonitor& Server::latency_monitor() { return parts_->latency_monitor; }
RunningScripts& Server::running_scripts() { return parts_->running_scripts; }
Scripts& Server::scripts() { return parts_->scripts; }
Functions& Server::functions() { return parts_->functions; }
ScanCursors& Server::scan_cursors() { return parts_->scan_cursors; }
Checkpoints& Server::checkpoints() { return parts_->checkpoints; }
Saver& Server::saver() { return parts_->saver; }
ScheduledBackups& Server::backups() { return parts_->backups; }
Reclaimer& Server::reclaimer() { return parts_->reclaimer; }
SpaceMonitor& Server::space_monitor() { return parts_->space_monitor; }
Replication& Server::replication() { return parts_->replication; }
Replicas& Server::replicas() { return parts_->replicas; }
Failover& Server::failover() { return parts_->failover; }
const std::string& Server::run_id() const { return parts_->run_id; }
int64_t Server::NowMs() const { return parts_->store.clock().NowMs(); }

void Server::Reconfigure(const std::function<void(Config&)>& change) {
  const auto complete = [&](Config& settings) {
    change(settings);
    if (settings.tls.port != 0 && !settings.tls.context) settings.tls.context = NewTlsContext(settings.tls);
  };
  config().Update(complete, [&](const Config& settings) {
    if (settings.requirepass != config().Get()->requirepass)
      access().SetDefaultPassword(settings.requirepass, settings);
    SetLogLevel(settings.loglevel);
    store().Tune(TuningFor(settings));
    memory_governor().Configure(settings);
  });
}

void Server::Detach(Client& client) {
  CloseMulti(*this, client);
  pubsub().Forget(client);
  tracking().Disable(client.id);
  client.Forget(Kept::kPrefixes);
  monitors().Forget(client);
}

void Server::Forget(Client& client) {
  if (client.overflowed) stats().Add(Counter::kOutputLimitDisconnections);
  client.killed = true;  // For whoever still holds it.
  Detach(client);
  blocked_clients().Cancel(client.id);
  clients().Remove(client.id);
}

void Server::StartBackgroundWork() {
  std::list<PeriodicTask>& tasks = parts_->background_work;
  tasks.emplace_back("sweeper", [this] { return SweepExpiredKeys() ? 0ms : 25ms; });
  tasks.emplace_back("reclaimer", [this] { return reclaimer().Step(space_monitor().report().is_tight()); });
  tasks.emplace_back("space monitor", [this] { return SampleSpace(); });
  tasks.emplace_back("evictor", [this] { return EvictKeys() ? 0ms : 25ms; });
  tasks.emplace_back("memory governor", [this] {
    memory_governor().Step();
    return 20ms;
  });
  tasks.emplace_back("backup", [this] {
    BackUpIfDue();
    return 1000ms;
  });
  tasks.emplace_back("housekeeper", [this] {
    TendClients();
    replicas().Tend();
    replication().Tend();
    stats().Sample(SteadyUs());
    return 100ms;
  });
  replication().ObeySettings();
}

void Server::StopBackgroundWork() {
  running_scripts().Stop();
  failover().Abort();
  failover().Join();
  replicas().Stop();
  replication().Stop();
  if (parts_->background_work.empty()) return;
  reclaimer().Cancel();
  backups().Cancel();
  parts_->background_work.clear();
}

bool Server::MayRemoveKeys() { return !store().is_replica() && NowMs() >= pause().until_ms(/*for_write=*/true); }

bool Server::SweepExpiredKeys() {
  if (!MayRemoveKeys()) return false;
  Executor executor(*this);
  const Config& settings = executor.config();
  const bool more = parts_->sweeper.Sweep(settings.limits, settings.keyspace_events.wanted(),
                                          [&](Transaction& txn) { executor.Deliver(txn, nullptr); });
  executor.ServeBlockedClients(Thread::kWorker);
  return more;
}

std::chrono::milliseconds Server::SampleSpace() {
  const std::shared_ptr<const Config> settings = config().Get();
  return space_monitor().Sample(settings->maxdisk, settings->maxmemory_policy);
}

bool Server::EvictKeys() {
  const SpaceReport space = space_monitor().report();
  if (space.excess() == 0 || store().room() == Room::kOverLimit) return false;
  Executor executor(*this);
  const Config& settings = executor.config();
  if (settings.maxmemory_policy == EvictionPolicy::kNone || !MayRemoveKeys()) return false;

  store().set_eviction_behind(space.excess() > space.limit / kOvershootShare);
  const absl::Cleanup release_writers = [this] { store().set_eviction_behind(false); };
  const auto deliver = [&](Transaction& txn) { executor.Deliver(txn, nullptr); };
  const uint64_t evicted = parts_->evictor.Evict({.policy = settings.maxmemory_policy,
                                                  .bytes = space.excess(),
                                                  .limits = settings.limits,
                                                  .wanted_events = settings.keyspace_events.wanted(),
                                                  .on_commit = deliver});
  stats().Add(Counter::kEvictedKeys, evicted);
  executor.ServeBlockedClients(Thread::kWorker);
  SampleSpace();
  return evicted > 0;
}

void Server::TendClients() {
  const std::shared_ptr<const Config> settings = config().Get();
  const int64_t now_ms = NowMs();
  const bool paused = now_ms < pause().until_ms(/*for_write=*/true);
  for (const std::shared_ptr<Client>& client : clients().All()) {
    client->CheckOutputLimit(*settings, now_ms);
    if (client->parked && running_scripts().busy()) client->Wake();
    if (settings->timeout_s == 0 || client->subscribed || client->monitoring || client->kind != ClientKind::kNormal)
      continue;
    if (paused || client->blocked || client->parked || client->on_worker) client->last_active_ms = now_ms;
    else if (now_ms - client->last_active_ms > settings->timeout_s * 1000) client->Kill();
  }
  stats().Add(Counter::kEvictedClients, EvictClients(clients().All(), *settings));
  stats().Add(Counter::kEvictedClients, EvictStalledClients(clients().All(), clients().memory(), *settings, now_ms));
}

void Server::BackUpIfDue() { backups().Step(config().Get()->backup); }

void Server::OnShutdownRequest(std::function<void()> handler) { parts_->on_shutdown_request = std::move(handler); }
void Server::RequestShutdown() { parts_->on_shutdown_request(); }

}  // namespace scoria
