#include "server/server.h"

#include <list>

#include "server/clients/client_registry.h"
#include "server/dispatch/executor.h"
#include "server/saver.h"
#include "server/scan_cursors.h"
#include "server/stats.h"
#include "storage/log.h"
#include "storage/maintenance/periodic_task.h"
#include "storage/maintenance/reclaimer.h"
#include "storage/maintenance/sweeper.h"
#include "storage/random.h"

namespace scoria {
namespace {

using namespace std::chrono_literals;

StoreTuning TuningFor(const Config& config) {
  StoreTuning tuning{.memory = config.limits.memory, .sync = config.appendfsync};
  if (config.hot_tier_size >= 0) tuning.hot_tier_bytes = config.hot_tier_size;
  return tuning;
}

}  // namespace

struct Server::Parts {
  Parts(const Config& settings, const StoreEnvironment& environment)
      : config(settings),
        store({.directory = settings.dir,
               .databases = static_cast<DbIndex>(settings.databases),
               .tuning = TuningFor(*config.Get()),
               .environment = environment}) {}

  const std::string run_id = SecureRandomHex(40);
  LiveConfig config;
  Store store;
  Stats stats;
  ClientRegistry clients;
  BlockedClients blocked_clients;
  ScanCursors scan_cursors;
  Checkpoints checkpoints{store};
  Saver saver{store, checkpoints};
  Reclaimer reclaimer{store};
  Sweeper sweeper{store};
  std::function<void()> on_shutdown_request;
  std::list<PeriodicTask> background_work;
};

Server::Server(const Config& config, const StoreEnvironment& environment)
    : parts_(std::make_unique<Parts>(config, environment)) {
  Reconfigure([&](Config& settings) { settings.dir = store().directory().path(); });
}

Server::~Server() { StopBackgroundWork(); }

Store& Server::store() { return parts_->store; }
LiveConfig& Server::config() { return parts_->config; }
Stats& Server::stats() { return parts_->stats; }
ClientRegistry& Server::clients() { return parts_->clients; }
BlockedClients& Server::blocked_clients() { return parts_->blocked_clients; }
ScanCursors& Server::scan_cursors() { return parts_->scan_cursors; }
Saver& Server::saver() { return parts_->saver; }
Reclaimer& Server::reclaimer() { return parts_->reclaimer; }
const std::string& Server::run_id() const { return parts_->run_id; }
int64_t Server::NowMs() const { return parts_->store.clock().NowMs(); }

void Server::Reconfigure(const std::function<void(Config&)>& change) {
  config().Update(change, [&](const Config& settings) {
    SetLogLevel(settings.loglevel);
    store().Tune(TuningFor(settings));
  });
}

void Server::Forget(Client& client) {
  blocked_clients().Cancel(client.id);
  clients().Remove(client.id);
}

void Server::StartBackgroundWork() {
  std::list<PeriodicTask>& tasks = parts_->background_work;
  tasks.emplace_back("sweeper", [this] { return SweepExpiredKeys() ? 0ms : 25ms; });
  tasks.emplace_back("reclaimer", [this] { return reclaimer().Step(); });
  tasks.emplace_back("housekeeper", [this] {
    TendClients();
    stats().Sample(SteadyUs());
    return 100ms;
  });
}

void Server::StopBackgroundWork() {
  if (parts_->background_work.empty()) return;
  reclaimer().Cancel();
  parts_->background_work.clear();
}

bool Server::SweepExpiredKeys() {
  Executor executor(*this);
  const Config& settings = executor.config();
  const bool more = parts_->sweeper.Sweep(settings.limits, settings.keyspace_events.wanted(),
                                          [&](Transaction& txn) { executor.Deliver(txn, nullptr); });
  executor.ServeBlockedClients(Thread::kWorker);
  return more;
}

void Server::TendClients() {
  const int64_t timeout_ms = config().Get()->timeout_s * 1000;
  if (timeout_ms == 0) return;
  for (const std::shared_ptr<Client>& client : clients().All()) {
    const bool waiting = client->blocked || client->parked || client->on_worker;
    if (waiting) client->last_active_ms = NowMs();
    else if (NowMs() - client->last_active_ms > timeout_ms) client->Kill();
  }
}

void Server::OnShutdownRequest(std::function<void()> handler) { parts_->on_shutdown_request = std::move(handler); }
void Server::RequestShutdown() { parts_->on_shutdown_request(); }

}  // namespace scoria
