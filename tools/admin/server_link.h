#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "protocol/value.h"

namespace scoria {

struct ServerAddress {
  std::string host = "127.0.0.1";
  uint16_t port = 6379;
  std::string socket;  // Instead of those, if it is not empty.
  std::string user;    // Empty for the default one.
  std::string password;
};

// Returns the reply, which may be an error. Each command has a connection of its own, since a server may close one that
// idles through a long copy. Throws std::runtime_error if it cannot connect or log in.
Value RunOnServer(const ServerAddress& server, const std::vector<std::string>& words);

}  // namespace scoria
