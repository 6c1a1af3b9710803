#include "tools/admin/server_link.h"

#include <fmt/core.h>

#include "base/text.h"
#include "server/link/link.h"

namespace scoria {

Value RunOnServer(const ServerAddress& server, const std::vector<std::string>& words) try {
  Link link({.address = {server.host, server.port}, .unix_socket = server.socket});
  link.LogIn(server.user, server.password);
  return link.Call(words);
} catch (const LinkError& error) {
  const std::string address = server.socket.empty() ? fmt::format("{}:{}", server.host, server.port) : server.socket;
  throw std::runtime_error(fmt::format("cannot talk to the server at {}: {}", Quote(address), error.what()));
}

}  // namespace scoria
