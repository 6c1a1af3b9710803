#include "tools/admin/server_link.h"

#include <fmt/core.h>

#include <asio/connect.hpp>
#include <asio/generic/stream_protocol.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/local/stream_protocol.hpp>
#include <asio/write.hpp>

#include "encoding/text.h"

namespace scoria {
namespace {

using Protocol = asio::generic::stream_protocol;

std::vector<Protocol::endpoint> EndpointsOf(asio::io_context& io, const ServerAddress& server) {
  if (!server.socket.empty()) return {asio::local::stream_protocol::endpoint(server.socket)};
  std::vector<Protocol::endpoint> endpoints;
  for (const auto& found : asio::ip::tcp::resolver(io).resolve(server.host, std::to_string(server.port))) {
    endpoints.emplace_back(found.endpoint());
  }
  return endpoints;
}

Value Exchange(Protocol::socket& socket, const std::vector<std::string>& words) {
  asio::write(socket, asio::buffer(EncodeRequest(OwnedRequest(words).view())));
  for (std::string received;;) {
    char piece[4096];
    received.append(piece, socket.read_some(asio::buffer(piece)));
    std::string_view input = received;
    if (std::optional<Value> reply = TakeValue(input)) return std::move(*reply);
  }
}

}  // namespace

Value RunOnServer(const ServerAddress& server, const std::vector<std::string>& words) try {
  asio::io_context io;
  Protocol::socket socket(io);
  asio::connect(socket, EndpointsOf(io, server));
  if (!server.password.empty() || server.user != ServerAddress().user) {
    const Value reply = Exchange(socket, {"AUTH", server.user, server.password});
    if (reply.kind == Value::Kind::kError) throw std::runtime_error("cannot log in: " + reply.text);
  }
  return Exchange(socket, words);
} catch (const std::system_error& error) {
  const std::string address = server.socket.empty() ? fmt::format("{}:{}", server.host, server.port) : server.socket;
  throw std::runtime_error(fmt::format("cannot talk to the server at {}: {}", Quote(address), error.code().message()));
}

}  // namespace scoria
