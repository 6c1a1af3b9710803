#include "tools/admin/server_link.h"

#include <fmt/core.h>

#include "base/text.h"
#include "server/link/tls_context.h"

namespace scoria {
namespace {

std::runtime_error Unreachable(const ServerAddress& server, const LinkError& error) {
  return std::runtime_error(fmt::format("cannot talk to the server at {}: {}", Quote(server.Name()), error.what()));
}

}  // namespace

std::string ServerAddress::Name() const {
  return socket.empty() ? fmt::format("{}:{}", address.host, address.port) : socket;
}

std::unique_ptr<Link> ConnectTo(const ServerAddress& server) try {
  auto link = std::make_unique<Link>(
      LinkOptions{.address = server.address,
                  .unix_socket = server.socket,
                  .tls = server.tls.ca_cert_file.empty() ? nullptr : NewTlsClientContext(server.tls),
                  .timeout = server.timeout});
  link->LogIn(server.user, server.password);
  return link;
} catch (const LinkError& error) {
  throw Unreachable(server, error);
}

Value RunOnServer(const ServerAddress& server, const std::vector<std::string>& words) try {
  return ConnectTo(server)->Call(words);
} catch (const LinkError& error) {
  throw Unreachable(server, error);
}

}  // namespace scoria
