#pragma once

#include <stop_token>

#include "base/progress.h"
#include "server/config/config.h"
#include "server/link/link.h"
#include "server/link/tls_context.h"

namespace scoria {

// How the settings say to reach another member of the group. Throws ConfigError.
inline LinkOptions OptionsForLinkTo(Address address, const Config& config) {
  return {.address = std::move(address),
          .tls = config.replication.over_tls ? NewTlsClientContext(config.tls) : nullptr,
          .timeout = std::chrono::seconds(config.replication.timeout_s)};
}

// Connects, and logs in as a replica would. Any wait on the link throws Stopped once `stop` is requested.
inline std::unique_ptr<Link> ConnectToPeer(LinkOptions options, const Config& config, std::stop_token stop) {
  options.tick = [stop = std::move(stop)] {
    if (stop.stop_requested()) throw Stopped();
  };
  auto link = std::make_unique<Link>(std::move(options));
  link->LogIn(config.replication.user, config.replication.password);
  return link;
}

}  // namespace scoria
