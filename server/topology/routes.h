// What admission must know of the cluster, which keeps it up to date.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <string>

#include "base/mutex.h"
#include "server/config/config.h"
#include "server/topology/node_state.h"

namespace scoria {

// What a node does with each slot.
struct Duties {
  bool leads = false;  // It is its shard's primary, and knows that its data is the latest.
  SlotSet served;
  SlotSet held;        // Served, but about to be handed over. Their commands wait.
  SlotSet replicated;  // Clients that have said READONLY may read them.

  bool operator==(const Duties&) const = default;
};

// Thread-safe. Duties change only under the gate, so an answer holds until the command that asked has committed.
class Routes {
 public:
  enum class Duty : uint8_t { kNone, kServed, kHeld, kReplicated };
  static constexpr int64_t kForever = INT64_MAX;

  // The id is empty outside cluster mode.
  explicit Routes(const NodeFile& file) : node_id_(file.id) { SetMap(file.last.map); }

  bool enabled() const { return !node_id_.empty(); }
  const std::string& node_id() const { return node_id_; }
  std::shared_ptr<const ClusterMap> map() const;
  void SetMap(ClusterMap map);
  std::string shard_id() const;  // Empty unless it is in one.
  // A Redis that has come to have the address of a node must not replace the data of its replicas.
  bool MayFollowRedisAt(const Address& address) const;

  Duty DutyOf(Slot slot) const { return duties_[slot].load(std::memory_order_relaxed); }
  bool leads() const { return leads_; }
  int64_t held_since_us() const { return held_since_us_; }  // On the steady clock, or 0 if no slot is held.
  void SetDuties(const Duties& duties);

  // Invariant I16. Past the end of its lease a primary may have a successor, and so acknowledges nothing.
  bool MayAcknowledge() const;
  void SetLeaseEnd(int64_t boot_us) { lease_end_us_ = boot_us; }

 private:
  const std::string node_id_;
  std::array<std::atomic<Duty>, kSlots> duties_{};
  std::atomic<bool> leads_ = false;
  std::atomic<int64_t> held_since_us_ = 0;
  std::atomic<int64_t> lease_end_us_ = kForever;
  mutable Mutex mutex_;
  std::shared_ptr<const ClusterMap> map_ ABSL_GUARDED_BY(mutex_) = std::make_shared<ClusterMap>();
};

// This server as its settings announce it. The host is empty unless they name one.
ClusterNode AnnouncedNode(const std::string& id, const Config& config);
// The host that clients are told, which is empty if they are to use the one that they have.
std::string EndpointOf(const ClusterNode& node, const Config& config);
// Whether a client that came in at this address uses TLS, and so needs the other nodes' ports for that.
bool CameByTls(std::string_view local_address, const Config& config);

}  // namespace scoria
