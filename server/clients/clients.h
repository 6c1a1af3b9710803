#pragma once

#include <string>

#include "server/access/denial_log.h"
#include "server/clients/access_control.h"
#include "server/clients/blocked_clients.h"
#include "server/clients/client_registry.h"
#include "server/clients/monitors.h"
#include "server/clients/pause.h"
#include "server/clients/pubsub.h"
#include "server/clients/scan_cursors.h"
#include "server/clients/tracking.h"
#include "server/clients/watches.h"

namespace scoria {

// The clients, and every table that has an entry for one. Thread-safe.
struct Clients {
  explicit Clients(const Config& config) : access(config, registry, pubsub) {}

  // Empties the client's MULTI, and ends its watches.
  void CloseMulti(Client& client);
  // Ends its subscriptions, tracking and monitoring too.
  void Detach(Client& client);
  // Drops every trace of a client that has gone.
  void Forget(Client& client);

  // Has whoever a pause was holding back look again.
  void WakeAfterPause();

  // A client's line of CLIENT LIST, without its line break.
  std::string Describe(const Client& client, int64_t now_ms);

  ClientRegistry registry;
  BlockedClients blocked;
  PubSub pubsub;
  Watches watches;
  Tracking tracking{registry};
  Monitors monitors;
  Pause pause;
  ScanCursors scan_cursors;
  AccessControl access;
  DenialLog denials;
};

}  // namespace scoria
