#pragma once

#include <stop_token>

#include "server/replication/link_state.h"

namespace scoria {

class Reclaimer;
class Replicas;
class SpaceMonitor;

// What it takes to follow a primary.
struct FollowerParts {
  const Runtime& runtime;
  LinkState& link;
  Replicas& replicas;  // Our own, which a full sync leaves on a history that has ended.
  Reclaimer& reclaimer;
  const SpaceMonitor& space_monitor;
};

// Keeps the store a copy of one primary, Redis or Scoria, and connects again whenever the link breaks. Request the stop
// under the gate: after that this changes nothing, though it may take a moment longer to return.
void Follow(const FollowerParts& parts, const Address& primary, const std::stop_token& stop);

}  // namespace scoria
