#pragma once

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

}  // namespace scoria
