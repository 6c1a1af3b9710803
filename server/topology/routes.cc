#include "server/topology/routes.h"

#include <fmt/core.h>

#include "base/clock.h"

namespace scoria {

std::shared_ptr<const ClusterMap> Routes::map() const {
  const MutexLock lock(mutex_);
  return map_;
}

void Routes::SetMap(ClusterMap map) {
  auto next = std::make_shared<const ClusterMap>(std::move(map));
  const MutexLock lock(mutex_);
  map_.swap(next);
}

std::string Routes::shard_id() const {
  const std::shared_ptr<const ClusterMap> current = map();
  const Shard* const shard = current->ShardOfNode(node_id_);
  return shard != nullptr ? shard->id : "";
}

bool Routes::MayFollowRedisAt(const Address& address) const {
  const std::shared_ptr<const ClusterMap> current = map();
  const Shard* const shard = current->ShardOfNode(node_id_);
  return !enabled() || (shard != nullptr && shard->source == address);
}

void Routes::SetDuties(const Duties& duties) {
  for (Slot slot = 0; slot < kSlots; ++slot) {
    const Duty as_primary = duties.held[slot] ? Duty::kHeld : Duty::kServed;
    const Duty otherwise = duties.replicated[slot] ? Duty::kReplicated : Duty::kNone;
    duties_[slot].store(duties.served[slot] ? as_primary : otherwise, std::memory_order_relaxed);
  }
  leads_ = duties.leads;
  if (duties.held.none()) held_since_us_ = 0;
  else if (held_since_us_ == 0) held_since_us_ = SteadyUs();
}

bool Routes::MayAcknowledge() const {
  const int64_t end_us = lease_end_us_;
  return end_us == kForever || BootUs() < end_us;
}

ClusterNode AnnouncedNode(const std::string& id, const Config& config) {
  const ClusterConfig& cluster = config.cluster;
  return {.id = id,
          .host = cluster.announced_host,
          .port = cluster.announced_port != 0 ? cluster.announced_port : config.port,
          .tls_port = cluster.announced_tls_port != 0 ? cluster.announced_tls_port : config.tls.port,
          .hostname = cluster.announced_hostname};
}

std::string EndpointOf(const ClusterNode& node, const Config& config) {
  using enum ClusterConfig::Endpoint;
  if (config.cluster.endpoint == kIp) return node.host;
  if (config.cluster.endpoint == kUnknown) return "";
  return node.hostname.empty() ? "?" : node.hostname;
}

bool CameByTls(std::string_view local_address, const Config& config) {
  return config.tls.port != 0 && local_address.ends_with(fmt::format(":{}", config.tls.port));
}

}  // namespace scoria
