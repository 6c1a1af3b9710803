#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "server/config/config.h"
#include "server/link/link.h"

namespace scoria {

struct ServerAddress {
  Address address{"127.0.0.1", 6379};
  std::string socket;  // Instead of that, if it is not empty.
  std::string user;    // Empty for the default one.
  std::string password;
  TlsConfig tls;  // In use if it names authorities.
  std::chrono::milliseconds timeout = std::chrono::milliseconds::max();

  std::string Name() const;
};

// Both throw std::runtime_error if they cannot connect or log in.
std::unique_ptr<Link> ConnectTo(const ServerAddress& server);
// Returns the reply, which may be an error. Each command has a connection of its own, since a server may close one that
// idles through a long copy.
Value RunOnServer(const ServerAddress& server, const std::vector<std::string>& words);

}  // namespace scoria
