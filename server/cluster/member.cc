#include "server/cluster/member.h"

#include <pthread.h>

#include "base/clock.h"
#include "server/clients/clients.h"
#include "server/cluster/redirect.h"
#include "server/exec/executor.h"
#include "server/replication/replication.h"
#include "storage/engine/store.h"

namespace scoria {
namespace {

using namespace std::chrono_literals;

constexpr auto kEtcdTimeout = 1s;
constexpr int kProposalsInARow = 5;

}  // namespace

Member::Member(const Runtime& runtime, Routes& routes, Replication& replication, SlotKeeper& keeper, NodeFile file)
    : runtime_(runtime),
      routes_(routes),
      replication_(replication),
      keeper_(keeper),
      file_(std::move(file)),
      etcd_(runtime.config.Get()->cluster.etcd, kEtcdTimeout),
      started_us_(BootUs()),
      promised_at_us_(started_us_),
      is_standing_(file_.proposal.has_value()),
      heartbeats_(runtime.config, runtime.store.journal(), routes) {}

bool Member::StartsAsMirror(const NodeFile& file) {
  const Shard* const shard = file.last.map.ShardOfNode(file.id);
  return shard != nullptr && (shard->nodes.size() > 1 || !shard->source.host.empty());
}

void Member::Start() {
  thread_ = std::jthread([this](const std::stop_token& stop) { Run(stop); });
}

void Member::Run(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "cluster");
  do {
    std::string failure;
    try {
      Step();
    } catch (const std::exception& error) {
      failure = error.what();
    }
    if (const MutexLock lock(mutex_); std::exchange(etcd_error_, failure) != failure) {
      if (failure.empty()) Log(LogLevel::kNotice, "The cluster's map can be read again");
      else Log(LogLevel::kWarning, "Going by the last map of the cluster: {}", failure);
    }
    wake_.Wait(After(TickOf(term())), stop);
  } while (!stop.stop_requested());
}

// What needs no etcd comes first, so that a node that starts while etcd is down serves all the same. But it tries etcd
// once before that, since an older disk has an older map too.
void Member::Step() {
  if (contact_ == Contact::kUntried) contact_ = Contact::kNeverMade;
  else Confirm();
  Apply();
  Read();
  Confirm();
  Apply();
  KeepEntryCurrent();
  if (!is_primary()) return StandIfDue();
  TendReplicas();
  TendMove();
}

// An etcd that was restored gives its revisions out again. So after any time out of touch, the map itself is read.
void Member::Read() {
  const bool was_in_touch = contact_ == Contact::kKept;
  if (was_in_touch) contact_ = Contact::kLost;  // Unless nothing below throws.
  if (file_.proposal) SendProposal();
  else if (!was_in_touch) Adopt(etcd_.Read());
  else if (std::optional<MapAtRevision> found = etcd_.ReadIfChanged(file_.last.revision)) Adopt(std::move(*found));
  contact_ = Contact::kKept;
}

// An older map could give this node slots or a role that it has handed on.
void Member::Adopt(MapAtRevision found) {
  const bool is_ours = found.map.id == map().id;
  if (shard() != nullptr && (!is_ours || found.map.version < map().version)) {
    throw EtcdError("etcd has lost it, or has an older one. Run scoria-admin cluster recover");
  }
  NodeFile next{.id = file_.id, .last = std::move(found)};
  next.Save(runtime_.store.directory().path());
  const bool was_running = has_read_etcd();
  const uint64_t epoch_before = shard() != nullptr ? shard()->epoch : 0;
  const bool had_old_map = !was_running && next.last.map.version != map().version;
  file_ = std::move(next);
  if (shard() == nullptr || had_old_map) confirmed_epoch_ = 0;
  const MutexLock lock(mutex_);
  routes_.SetMap(map());
  is_standing_ = false;
  if (shard() != nullptr && shard()->epoch == epoch_before) return;
  succession_ = Succession::kNone;
  if (was_running && is_primary()) confirmed_epoch_ = shard()->epoch;
}

// `edit` returns false if there is nothing to change. Returns whether the change was made.
bool Member::Propose(Edit edit) {
  for (int tries = 0; tries < kProposalsInARow; ++tries) {
    MapAtRevision proposal = file_.last;
    Shard* const own = proposal.map.ShardOfNode(file_.id);
    if (own == nullptr || !edit(proposal.map, *own)) return false;
    ++proposal.map.version;
    file_.proposal = std::move(proposal);
    Apply();
    if (SendProposal()) return true;
  }
  return false;
}

bool Member::SendProposal() {
  file_.Save(runtime_.store.directory().path());
  EtcdMap::Outcome outcome = etcd_.Swap(file_.proposal.value_or(file_.last));
  Adopt(std::move(outcome.now));
  return outcome.swapped;
}

// ---- Doing what the map says ----

void Member::Apply() {
  const Duties duties = DutiesByMap();
  const bool has_replicas = is_primary() && shard()->nodes.size() > 1;
  if (is_primary()) heartbeats_.Lead(*shard(), term(), PossibleSuccessors());

  const std::optional<Address> to_follow = AddressToFollow();
  const bool is_undecided = is_primary() && !duties.leads;
  const bool is_wrong = replication_.primary() != to_follow || (!to_follow && runtime_.store.is_replica());
  const uint64_t epoch = shard() != nullptr ? shard()->epoch : 0;
  const bool changes_role = !is_undecided && (is_wrong || (to_follow && following_epoch_ != epoch));
  const bool is_behind = duties.leads && keeper_.IsBehind(map(), *shard());

  // What it gives up goes at once. What it takes on waits until the store is ready for it.
  if (changes_role || is_behind) {
    Duties kept = duties;
    kept.leads &= duties_.leads;
    kept.served &= duties_.served;
    ChangeDuties(kept, changes_role);
    following_epoch_ = epoch;
    if (duties.leads && keeper_.IsBehind(map(), *shard())) keeper_.CatchUp(*shard());
  }
  if (duties != duties_) ChangeDuties(duties, /*changes_role=*/false);
  if (!is_primary()) heartbeats_.Stop();
  if (!has_replicas || !duties.leads) history_.reset();
  else if (!history_) history_.emplace(runtime_.store.journal());
  if (!duties.leads) mover_.reset();
  applied_version_ = map().version;
}

Duties Member::DutiesByMap() const {
  if (shard() == nullptr) return {};
  if (!is_primary()) return {.replicated = shard()->slots};
  if (confirmed_epoch_ != shard()->epoch) return {};
  Duties duties{.leads = true, .served = shard()->slots, .held = handing_over_};
  if (file_.proposal) {
    const Shard& proposed = *file_.proposal->map.ShardOfNode(file_.id);
    duties.held |= proposed.primary().id == file_.id ? ~proposed.slots : AllSlots();
  }
  duties.held &= duties.served;
  return duties;
}

std::set<std::string> Member::PossibleSuccessors() const {
  std::set<std::string> ids;
  for (const ClusterMap* const version : {&map(), file_.proposal ? &file_.proposal->map : &map()}) {
    for (const ClusterNode& node : ReplicasInSync(*version->ShardOfNode(file_.id))) ids.insert(node.id);
  }
  return ids;
}

std::optional<Address> Member::AddressToFollow() const {
  if (shard() == nullptr) return std::nullopt;
  if (!is_primary()) return shard()->primary().AddressFor(runtime_.config.Get()->replication.over_tls);
  return shard()->source.host.empty() ? std::nullopt : std::optional(shard()->source);
}

void Member::ChangeDuties(const Duties& duties, bool changes_role) {
  Executor(runtime_).Transact(LockSet::Gate(), [&](Attempt& attempt) {
    // The lease is about to be lifted, and replies that it has kept back tell of writes that the successor may lack.
    if (!is_primary() && !routes_.MayAcknowledge()) CloseClientsWithOutput(runtime_.clients);
    routes_.SetDuties(duties);
    RedirectThoseWaiting(runtime_, attempt.config);
    if (!changes_role) return;
    replication_.Choose(AddressToFollow());
    replication_.FollowChoice(attempt.txn);
  });
  if (!duties_.leads) leading_since_us_ = BootUs();
  duties_ = duties;
  runtime_.clients.WakeAfterPause();
}

// The settings may announce another address than the map has.
void Member::KeepEntryCurrent() {
  if (shard() == nullptr) return;
  const ClusterNode announced = AnnouncedNode(file_.id, *runtime_.config.Get());
  Propose([&](ClusterMap& /*map*/, Shard& own) {
    ClusterNode& entry = *own.Find(file_.id);
    const ClusterNode before = entry;
    entry = {entry.id,           announced.host.empty() ? entry.host : announced.host,
             announced.port,     announced.tls_port,
             announced.hostname, entry.in_sync};
    return entry != before;
  });
}

// ---- For commands ----

NodeStatus Member::Status() {
  const std::shared_ptr<const Config> config = runtime_.config.Get();
  Store& store = runtime_.store;
  const SlotsRow row = store.slots();
  const uint64_t epoch = following_epoch_;
  const std::optional<LinkStatus> link = replication_.link();
  const HistoryRow history = store.journal().history();
  const MutexLock lock(mutex_);
  return {.node = AnnouncedNode(routes_.node_id(), *config),
          .cluster_name = config->cluster.etcd.name,
          .databases = store.databases(),
          .keys = store.LoggedCounts(0).keys,
          .stored_slots = row.owned,
          .has_strays = row.has_strays,
          .version = applied_version_,
          .epoch = epoch,
          .is_serving = routes_.leads() && routes_.MayAcknowledge(),
          .link_is_up = link && link->stage == LinkStatus::Stage::kUp,
          .era = history.eras.empty() ? "" : history.eras.back().id,
          .offset = store.journal().end(),
          .problem = link && link->needs_operator ? link->error : etcd_error_,
          .moved_bytes = moved_bytes_,
          .move_error = move_error_};
}

void Member::ReadMapIfBehind(uint64_t version) {
  if (routes_.map()->version < version) wake_.Raise();
}

}  // namespace scoria
