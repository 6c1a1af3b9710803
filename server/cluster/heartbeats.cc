#include "server/cluster/heartbeats.h"

#include "base/clock.h"
#include "base/progress.h"
#include "storage/log/journal.h"

namespace scoria {

void Heartbeats::Lead(const Shard& shard, std::chrono::milliseconds term, std::set<std::string> successors) {
  const MutexLock lock(mutex_);
  const bool is_new_epoch = std::exchange(epoch_, shard.epoch) != shard.epoch;
  for (auto replica = replicas_.begin(); replica != replicas_.end();) {
    const ClusterNode* const node = shard.Find(replica->first);
    const bool stays = !is_new_epoch && node != nullptr && node->Name() == replica->second.node.Name() &&
                       node->tls_port == replica->second.node.tls_port;
    if (!stays) replica->second.stop.request_stop();
    replica = stays ? std::next(replica) : replicas_.erase(replica);
  }
  for (const ClusterNode& node : std::span(shard.nodes).subspan(1)) {
    if (replicas_.contains(node.id)) continue;
    const auto beat = [this, node, epoch = shard.epoch, term](const std::stop_token& stop) {
      Beat(node, epoch, term, stop);
    };
    replicas_[node.id] = {.node = node, .failing_since_us = BootUs(), .stop = threads_.Start("heartbeat", beat)};
  }
  successors_ = std::move(successors);
  UpdateLease();
}

void Heartbeats::Stop() {
  const MutexLock lock(mutex_);
  for (const auto& [id, replica] : std::exchange(replicas_, {})) replica.stop.request_stop();
  successors_.clear();
  UpdateLease();
}

std::map<std::string, Heartbeats::Replica> Heartbeats::replicas() const {
  const MutexLock lock(mutex_);
  return replicas_;
}

void Heartbeats::Beat(const ClusterNode& node, uint64_t epoch, std::chrono::milliseconds term,
                      const std::stop_token& stop) try {
  PeerLink link(config_, node, term / 4, stop);
  for (uint64_t earlier_end = UINT64_MAX; !stop.stop_requested();) {
    const uint64_t end = journal_.end();
    const int64_t asked_us = BootUs();
    std::optional<NodeStatus> status;
    try {
      status = NodeStatus::Decode(
          link.Call({"REPLCONF", "CLUSTER", "HEARTBEAT", routes_.node_id(), std::to_string(epoch)}).text);
    } catch (const std::runtime_error& error) {
      Log(LogLevel::kVerbose, "No heartbeat from {}: {}", node.Name(), error.what());
    }
    const bool is_another = status && status->node.id != node.id;
    const bool promises = status && !is_another && status->promises;
    const bool is_well = promises && status->link_is_up;
    MutexLock lock(mutex_);
    if (stop.stop_requested()) return;
    Replica& replica = replicas_.at(node.id);
    if (promises) {
      replica.status = status;
      replica.promised_until_us = asked_us + std::chrono::microseconds(term).count() * 9 / 10;
    }
    const bool is_new = is_another && status->keys == 0 && status->cluster_name == config_.Get()->cluster.etcd.name;
    replica.newcomer = is_new ? status->node.id : "";
    replica.has_caught_up = is_well && status->offset >= earlier_end;
    if (is_well) replica.failing_since_us = 0;
    else if (replica.failing_since_us == 0) replica.failing_since_us = asked_us;
    UpdateLease();
    lock.Unlock();
    earlier_end = end;
    SleepUnlessStopped(TickOf(term), stop);
  }
} catch (const Stopped&) {
  return;
}

void Heartbeats::UpdateLease() {
  int64_t end_us = Routes::kForever;
  for (const std::string& id : successors_) {
    const auto replica = replicas_.find(id);
    end_us = std::min(end_us, replica != replicas_.end() ? replica->second.promised_until_us : 0);
  }
  routes_.SetLeaseEnd(end_us);
}

}  // namespace scoria
