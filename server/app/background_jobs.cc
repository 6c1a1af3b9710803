#include "server/app/background_jobs.h"

#include <absl/cleanup/cleanup.h>

#include "server/clients/client_eviction.h"
#include "server/clients/clients.h"
#include "server/clients/memory_governor.h"
#include "server/exec/executor.h"
#include "server/exec/running_scripts.h"
#include "server/replication/replicas.h"
#include "server/stats/telemetry.h"
#include "storage/engine/store.h"

namespace scoria {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t kOvershootShare = 16;  // Past `maxdisk` by this part of it, writers wait for eviction.

}  // namespace

BackgroundJobs::BackgroundJobs(const Runtime& runtime, Reclaimer& reclaimer, SpaceMonitor& space_monitor,
                               MemoryGovernor& memory_governor, Replicas& replicas)
    : runtime_(runtime),
      reclaimer_(reclaimer),
      space_monitor_(space_monitor),
      memory_governor_(memory_governor),
      replicas_(replicas),
      sweeper_(runtime.store.engine(), runtime.store.clock()),
      evictor_(runtime.store.engine(), reclaimer.surveyor()) {}

void BackgroundJobs::Start() {
  threads_.emplace_back("sweeper", [this] { return SweepExpiredKeys() ? 0ms : 25ms; });
  threads_.emplace_back("reclaimer", [this] { return Reclaim(); });
  threads_.emplace_back("surveyor", [this] {
    const SpaceReport space = space_monitor_.report();
    reclaimer_.surveyor().Refresh(/*urgent=*/space.stored > space.limit || space.writers_wait);
    return 100ms;
  });
  threads_.emplace_back("space monitor", [this] { return SampleSpace(); });
  threads_.emplace_back("evictor", [this] { return EvictKeys() ? 0ms : 25ms; });
  threads_.emplace_back("memory governor", [this] {
    memory_governor_.Step();
    return 20ms;
  });
  threads_.emplace_back("housekeeper", [this] {
    TendClients();
    replicas_.Tend();
    runtime_.telemetry.stats.Sample(SteadyUs());
    return 1000ms / kHousekeepingsPerSecond;
  });
}

bool BackgroundJobs::writes_are_paused() const { return runtime_.clients.pause.At(runtime_.NowMs()).writes_ms != 0; }

// The executor decides, key by key, whether these jobs may write. Looking first only spares them the search.
bool BackgroundJobs::SweepExpiredKeys() {
  if (runtime_.store.is_replica() || writes_are_paused()) return false;
  Executor executor(runtime_);
  return sweeper_.Sweep([&](std::string_view key, auto body) { return executor.ChangeKey(key, body); });
}

std::chrono::milliseconds BackgroundJobs::SampleSpace() {
  const std::shared_ptr<const Config> settings = runtime_.config.Get();
  return space_monitor_.Sample(settings->maxdisk, settings->maxmemory_policy);
}

// Writers can fill a small disk between two of the usual steps, so this looks more often for a reason to take one.
std::chrono::milliseconds BackgroundJobs::Reclaim() {
  const Reclaimer::Urgency urgency = space_monitor_.report().urgency();
  if (!urgency.tight && !urgency.behind && std::chrono::steady_clock::now() < next_reclaim_) return 100ms;
  const bool compacted = reclaimer_.Step(urgency);
  next_reclaim_ = After(1s);
  if (compacted) SampleSpace();
  return compacted && urgency.behind ? 0ms : 100ms;
}

bool BackgroundJobs::EvictKeys() {
  const SpaceReport space = space_monitor_.report();
  Headroom& headroom = runtime_.store.headroom();
  if (space.excess() == 0 || headroom.room() == Room::kOverLimit) return false;
  const EvictionPolicy policy = runtime_.config.Get()->maxmemory_policy;
  if (policy == EvictionPolicy::kNone || runtime_.store.is_replica() || writes_are_paused()) return false;

  headroom.set_holds_writes(space.excess() > space.limit / kOvershootShare);
  const absl::Cleanup release_writers = [&] { headroom.set_holds_writes(false); };
  Executor executor(runtime_);
  const auto change_key = [&](std::string_view key, auto body) { return executor.ChangeKey(key, body); };
  const uint64_t evicted = evictor_.Evict({.policy = policy, .bytes = space.excess(), .change_key = change_key});
  runtime_.telemetry.stats.Add(Counter::kEvictedKeys, evicted);
  SampleSpace();
  return evicted > 0;
}

void BackgroundJobs::TendClients() {
  const std::shared_ptr<const Config> settings = runtime_.config.Get();
  const int64_t now_ms = runtime_.NowMs();
  const bool paused = writes_are_paused();
  const std::vector<std::shared_ptr<Client>> clients = runtime_.clients.registry.All();
  for (const std::shared_ptr<Client>& client : clients) {
    client->CheckOutputLimit(*settings, now_ms);
    const ClientState state = client->state();
    if (state == ClientState::kDelayed && runtime_.running_scripts.busy()) client->Wake();  // To be told BUSY.
    if (settings->timeout_s == 0 || client->subscribed || client->monitoring || client->kind != ClientKind::kNormal)
      continue;
    if (paused || state == ClientState::kBlocked || state == ClientState::kDelayed) client->last_active_ms = now_ms;
    else if (now_ms - client->last_active_ms > settings->timeout_s * 1000) client->Kill();
  }
  runtime_.telemetry.stats.Add(Counter::kEvictedClients, EvictClients(clients, *settings));
  runtime_.telemetry.stats.Add(Counter::kEvictedClients,
                               EvictStalledClients(clients, runtime_.clients.registry.memory(), *settings, now_ms));
}

}  // namespace scoria
