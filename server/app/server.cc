#include "server/app/server.h"

#include "base/random.h"
#include "server/app/background_jobs.h"
#include "server/clients/clients.h"
#include "server/clients/memory_governor.h"
#include "server/cluster/cluster.h"
#include "server/commands/subsystems.h"
#include "server/config/live_config.h"
#include "server/exec/running_scripts.h"
#include "server/link/tls_context.h"
#include "server/replication/replicas.h"
#include "server/replication/replication.h"
#include "server/replication/shutdown.h"
#include "server/scripting/functions.h"
#include "server/scripting/scripts.h"
#include "server/stats/telemetry.h"
#include "storage/backup/backup_service.h"
#include "storage/engine/engine.h"
#include "storage/engine/store.h"

namespace scoria {
namespace {

StoreTuning TuningFor(const Config& config) {
  StoreTuning tuning{.memory = config.limits.memory,
                     .sync = config.appendfsync,
                     .backlog = {.bytes = static_cast<uint64_t>(config.replication.backlog_bytes),
                                 .bytes_while_read = config.output_limits.replica.hard_bytes}};
  if (config.hot_tier_size >= 0) tuning.hot_tier_bytes = config.hot_tier_size;
  return tuning;
}

}  // namespace

// A part may use those before it, and so is destroyed first. The exception is `subsystems`, which only handlers use.
struct Server::Parts {
  Parts(const Config& settings, const StoreEnvironment& environment)
      : node_file(Cluster::Identify(settings)),
        config(settings),
        store({.directory = settings.dir,
               .databases = static_cast<DbIndex>(settings.databases),
               .role = Cluster::RoleAtStart(settings, node_file),
               .tuning = TuningFor(*config.Get()),
               .environment = environment}) {}

  void Apply(Config& next) {
    if (next.tls.port != 0 && !next.tls.context) next.tls.context = NewTlsContext(next.tls);
    if (next.requirepass != config.Get()->requirepass) clients.access.SetDefaultPassword(next.requirepass, next);
    SetLogLevel(next.loglevel);
    store.Tune(TuningFor(next));
    memory_governor.Configure(next);
  }

  const std::string run_id = SecureRandomHex(40);
  const NodeFile node_file;  // As it was at start-up.
  Routes routes{node_file};
  LiveConfig config;
  Store store;
  Engine& engine = store.engine();
  Reclaimer reclaimer{engine};
  SpaceMonitor space_monitor{engine, store.headroom(), reclaimer.surveyor(), store.clock()};
  BackupService backups{store, [this] { return BackupPolicyFor(*config.Get(), routes); }};
  Clients clients{*config.Get()};
  MemoryGovernor memory_governor{store, clients.registry.memory()};
  Telemetry telemetry;
  RunningScripts running_scripts;
  ReplicationHealth health;
  Runtime runtime{store, config, clients, telemetry, running_scripts, health, routes, subsystems};
  Scripts scripts;
  Functions functions;
  Replicas replicas{store, backups.checkpoints(), config, clients.blocked, telemetry.stats, health};
  Replication replication{runtime, replicas, reclaimer, space_monitor, health};
  Cluster cluster{runtime, routes, replication, node_file};
  Shutdown shutdown{store, config, clients, replicas};
  BackgroundJobs jobs{runtime, reclaimer, space_monitor, memory_governor, replicas};
  Subsystems subsystems{scripts, functions, replication,   replicas,        cluster, shutdown,
                        backups, reclaimer, space_monitor, memory_governor, run_id};
};

Server::Server(const Config& config, const StoreEnvironment& environment)
    : parts_(std::make_unique<Parts>(config, environment)) {
  parts_->config.OnUpdate([this](Config& next) { parts_->Apply(next); });
  parts_->config.Update([&](Config& settings) { settings.dir = store().directory().path(); });
  jobs().SampleSpace();
}

Server::~Server() { Interrupt(); }

void Server::Start() {
  parts_->jobs.Start();
  parts_->backups.Start();
  parts_->replication.Start();
  parts_->cluster.Start();
}

void Server::Interrupt() {
  parts_->running_scripts.Stop();
  parts_->reclaimer.Cancel();
  parts_->backups.Cancel();
  parts_->replicas.DropAll();
  store().PrepareToClose();
}

const Runtime& Server::runtime() { return parts_->runtime; }
BackgroundJobs& Server::jobs() { return parts_->jobs; }

}  // namespace scoria
