// The part of a Member that decides who is its shard's primary, and who may be next.
#include <absl/cleanup/cleanup.h>

#include "base/clock.h"
#include "server/cluster/member.h"
#include "storage/engine/store.h"

namespace scoria {
namespace {

int64_t Microseconds(std::chrono::milliseconds time) { return std::chrono::microseconds(time).count(); }

}  // namespace

// ---- As primary ----

// A primary that has just started may have lost its last writes in a power cut, or have been given an older disk. Its
// replicas would then be made copies of that. So it serves nobody until it has seen that none is ahead of it.
void Member::Confirm() {
  if (!is_primary() || confirmed_epoch_ == shard()->epoch) return;
  const Journal& journal = runtime_.store.journal();
  const std::map<std::string, Heartbeats::Replica> replicas = heartbeats_.replicas();
  size_t answers = 0;
  size_t in_sync = 0;
  size_t answers_in_sync = 0;
  for (const ClusterNode& node : std::span(shard()->nodes).subspan(1)) {
    in_sync += node.in_sync;
    const auto replica = replicas.find(node.id);
    if (replica == replicas.end() || !replica->second.status) continue;
    ++answers;
    answers_in_sync += node.in_sync;
    const NodeStatus& status = *replica->second.status;
    const HistoryRow history = journal.history();
    if (status.era.empty() || history.Extends(status.era, status.offset, journal.end())) continue;
    // One that is out of sync may have writes that a failover has discarded. But WAIT counts it, if it follows us.
    if (!node.in_sync && (history.eras.empty() || history.eras.back().id != status.era)) continue;
    if (!has_read_etcd() || file_.proposal) return;
    Log(LogLevel::kWarning, "The replica {} has writes that this server lacks, and is to be the primary", node.Name());
    Propose([&, id = node.id, epoch = shard()->epoch](ClusterMap& next, Shard& own) {
      return own.epoch == epoch && own.Find(id) != nullptr && (next.Promote(BestSuccessor(id)), true);
    });
    return;
  }
  // Without etcd, only the promise of every replica shows that the saved map still holds.
  const bool all_have_answered = answers + 1 == shard()->nodes.size();
  const bool has_waited = BootUs() - started_us_ > Microseconds(term());
  if (all_have_answered || (has_read_etcd() && has_waited && (in_sync == 0 || answers_in_sync > 0)))
    confirmed_epoch_ = shard()->epoch;
}

// A replica is given up well within the lease, so that clients do not notice.
void Member::TendReplicas() {
  if (!duties_.leads) return;
  const std::map<std::string, Heartbeats::Replica> replicas = heartbeats_.replicas();
  const int64_t too_long_ago_us = BootUs() - Microseconds(term()) * 3 / 10;
  const int64_t led_for_us = BootUs() - leading_since_us_;
  Propose([&](ClusterMap& next, Shard& own) {
    bool has_changed = false;
    for (const auto& [id, replica] : replicas) {
      ClusterNode* const node = own.Find(id);
      if (node == nullptr || own.epoch != confirmed_epoch_) continue;
      // A server that has lost its disk comes back as a new node. It has nothing to lose by taking the old one's place.
      if (!node->in_sync && !replica.newcomer.empty() && next.ShardOfNode(replica.newcomer) == nullptr) {
        node->id = replica.newcomer;
        return true;
      }
      // A replica that was kept waiting while we started needs a moment to connect again.
      const bool is_excused =
          led_for_us < Microseconds(term()) && replica.promised_until_us > BootUs() + Microseconds(term()) / 2;
      const bool has_failed =
          replica.failing_since_us != 0 && replica.failing_since_us < too_long_ago_us && !is_excused;
      if (node->in_sync ? !has_failed : !replica.has_caught_up) continue;
      node->in_sync = !node->in_sync;
      has_changed = true;
      Log(LogLevel::kNotice, "The replica {} is {} sync", node->Name(), node->in_sync ? "in" : "out of");
    }
    return has_changed;
  });

  MutexLock lock(mutex_);
  const std::string heir = std::exchange(heir_, {});
  lock.Unlock();
  if (is_primary() && heir != file_.id && shard()->Find(heir) != nullptr) HandOver(*shard()->Find(heir));
}

void Member::HandOver(ClusterNode heir) {  // NOLINT(performance-unnecessary-value-param): the map changes meanwhile.
  if (!AwaitReplicas(runtime_.store, runtime_.config, {{heir}}, term() / 2)) {
    return Log(LogLevel::kWarning, "Not handing over to {}, which is behind", heir.Name());
  }
  const absl::Cleanup resume = [this] {
    handing_over_.reset();
    wake_.Raise();
  };
  handing_over_ = AllSlots();
  Apply();
  if (!AwaitReplicas(runtime_.store, runtime_.config, {{heir}}, kPatienceForReplicas)) {
    return Log(LogLevel::kWarning, "Not handing over to {}, which has not caught up", heir.Name());
  }
  const bool has_handed_over = Propose([&](ClusterMap& next, Shard& own) {
    return own.epoch == confirmed_epoch_ && own.Find(heir.id) != nullptr && (next.Promote(heir.id), true);
  });
  // Were clients sent there before it knows, it would send them back.
  if (has_handed_over)
    AwaitNodes(runtime_.config, {{heir}}, map().version, kPatienceForReplicas, &NodeStatus::is_serving);
}

void Member::HandOverTo(std::string_view node_id) {
  const MutexLock lock(mutex_);
  heir_ = node_id;
  wake_.Raise();
}

// ---- As replica ----

NodeStatus Member::AnswerHeartbeat(std::string_view primary_id, uint64_t epoch) {
  NodeStatus status = Status();
  status.link_is_up &= status.epoch == epoch;
  const MutexLock lock(mutex_);
  const std::shared_ptr<const ClusterMap> current = routes_.map();
  const Shard* const own = current->ShardOfNode(routes_.node_id());
  if (own == nullptr || own->epoch < epoch) wake_.Raise();
  status.promises = own != nullptr && own->epoch == epoch && own->primary().id == primary_id && !is_standing_ &&
                    succession_ < Succession::kForced;
  if (status.promises) promised_at_us_ = BootUs();
  return status;
}

void Member::Succeed(Succession how) {
  const MutexLock lock(mutex_);
  succession_ = how;
  wake_.Raise();
}

// It has just read the map, so etcd is there. Else a replica would stop promising for a change that it cannot make.
void Member::StandIfDue() {
  if (shard() == nullptr) return;
  const ClusterNode primary = shard()->primary();
  const uint64_t epoch = shard()->epoch;
  const bool has_history = !runtime_.store.journal().history().eras.empty();
  MutexLock lock(mutex_);
  const Succession how = succession_;
  const auto may_stand = [&](const Shard& own) {
    return own.epoch == epoch && (how == Succession::kTakeover || (own.Find(file_.id)->in_sync && has_history));
  };
  if (how == Succession::kPlanned || !may_stand(*shard())) succession_ = Succession::kNone;
  const bool stands = is_standing_ = may_stand(*shard()) && BootUs() - promised_at_us_ > Microseconds(term());
  lock.Unlock();

  if (stands) {
    const std::string best = how == Succession::kTakeover ? file_.id : BestSuccessor(file_.id);
    Log(LogLevel::kWarning, "The primary {} has had no promise for a term. Its successor is to be {}", primary.Name(),
        shard()->Find(best)->Name());
    Propose([&](ClusterMap& next, Shard& own) {
      const MutexLock standing(mutex_);  // It may have promised again, since the last try failed.
      is_standing_ = may_stand(own) && own.Find(best) != nullptr && BootUs() - promised_at_us_ > Microseconds(term());
      if (is_standing_) next.Promote(best);
      return is_standing_;
    });
    wake_.Raise();
  } else if (how == Succession::kPlanned) {
    try {
      PeerLink(runtime_.config, primary, term() / 4, {}).Call({"REPLCONF", "CLUSTER", "HANDOVER", file_.id});
    } catch (const std::runtime_error& error) {
      Log(LogLevel::kWarning, "Cannot ask {} to hand over: {}", primary.Name(), error.what());
    }
  }
}

// The replica with the most of the primary's writes, so that none that WAIT has confirmed is lost. Another's offset
// counts only if it goes on from the first's, or it is in sync: a node that has been away may have another history.
std::string Member::BestSuccessor(const std::string& first_id) {
  std::map<std::string, NodeStatus> statuses;
  for (const ClusterNode& node : std::span(shard()->nodes).subspan(1)) {
    AwaitNodes(runtime_.config, {{node}}, 0, term() / 10,
               [&](const NodeStatus& status) { return statuses[node.id] = status, true; });
  }
  if (first_id == file_.id) statuses[first_id] = Status();
  std::string best = first_id;
  for (const auto& [id, status] : statuses) {
    const bool is_comparable = shard()->Find(id)->in_sync || status.era == statuses[first_id].era;
    if (is_comparable && !status.era.empty() && status.offset > statuses[best].offset) best = id;
  }
  return best;
}

}  // namespace scoria
