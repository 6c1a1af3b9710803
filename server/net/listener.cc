#include "server/net/listener.h"

#include <grp.h>
#include <unistd.h>

#include <asio/ip/tcp.hpp>
#include <asio/ip/v6_only.hpp>
#include <asio/local/stream_protocol.hpp>
#include <cstring>
#include <filesystem>

#include "base/text.h"

namespace scoria {
namespace {

using asio::ip::tcp;

tcp::endpoint AsTcp(const Listener::Endpoint& endpoint) {
  tcp::endpoint address;
  std::memcpy(address.data(), endpoint.data(), endpoint.size());
  return address;
}

std::string NameOf(const tcp::endpoint& endpoint) {
  const std::string host = endpoint.address().to_string();
  return endpoint.address().is_v6() ? fmt::format("[{}]:{}", host, endpoint.port())
                                    : fmt::format("{}:{}", host, endpoint.port());
}

tcp::endpoint Resolve(asio::io_context& context, const std::string& host, int64_t port) {
  const std::string name = host == "*" ? "0.0.0.0" : host == "::*" ? "::" : host;
  return *tcp::resolver(context).resolve(name, std::to_string(port), tcp::resolver::passive).begin();
}

bool MeansNoSuchAddress(const std::error_code& error) {
  return error.value() == EADDRNOTAVAIL || error.value() == EAFNOSUPPORT || error.value() == EPROTONOSUPPORT;
}

// A socket file outlives a server that was killed. One that nobody answers is safe to remove.
void RemoveIfAbandoned(asio::io_context& context, const asio::local::stream_protocol::endpoint& endpoint) {
  std::error_code error;
  asio::local::stream_protocol::socket(context).connect(endpoint, error);
  if (error == asio::error::connection_refused && std::filesystem::is_socket(endpoint.path())) {
    std::filesystem::remove(endpoint.path());
  }
}

void ListenOnTcp(asio::io_context& context, const Config& config, bool is_tls, std::list<Listener>& listeners) {
  const int64_t port = is_tls ? config.tls.port : config.port;
  if (port == 0) return;
  for (const std::string& address : config.bind) {
    const bool optional = address.starts_with('-');
    const std::string host = address.substr(optional);
    try {
      listeners.emplace_back(context, Resolve(context, host, port), config, is_tls);
    } catch (const std::system_error& error) {
      if (optional && MeansNoSuchAddress(error.code())) continue;
      throw std::runtime_error(
          fmt::format("cannot listen on {} port {}: {}", Quote(host), port, error.code().message()));
    }
  }
}

void ListenOnUnixSocket(asio::io_context& context, const Config& config, std::list<Listener>& listeners) try {
  const asio::local::stream_protocol::endpoint endpoint(config.unixsocket);
  RemoveIfAbandoned(context, endpoint);
  listeners.emplace_back(context, endpoint, config);
} catch (const std::system_error& error) {
  throw std::runtime_error(fmt::format("cannot listen on {}: {}", Quote(config.unixsocket), error.code().message()));
}

void GiveToGroup(const std::string& path, const std::string& name) {
  const group* const found = getgrnam(name.c_str());
  if (found == nullptr) throw std::runtime_error("'unixsocketgroup': there is no group " + Quote(name));
  if (chown(path.c_str(), static_cast<uid_t>(-1), found->gr_gid) != 0)
    throw std::system_error(errno, std::generic_category());
}

// As in Redis, a dead peer is given up after twice that time. The system's own probes would take eleven minutes more.
void ProbeWhenIdle(Socket& socket, int64_t seconds) {
  constexpr int kProbes = 3;
  const int idle_s = static_cast<int>(std::min<int64_t>(seconds, INT16_MAX));  // The most that Linux takes.
  socket.set_option(asio::socket_base::keep_alive(true));
  for (const auto& [option, value] : {std::pair<int, int>(TCP_KEEPIDLE, idle_s),
                                      {TCP_KEEPINTVL, std::max(idle_s / kProbes, 1)},
                                      {TCP_KEEPCNT, kProbes}}) {
    setsockopt(socket.native_handle(), IPPROTO_TCP, option, &value, sizeof value);
  }
}

}  // namespace

Listener::Listener(asio::io_context& context, const Endpoint& endpoint, const Config& config, bool is_tls)
    : acceptor_(context, endpoint.protocol()), is_unix_(endpoint.protocol().family() == AF_UNIX), is_tls_(is_tls) {
  name_ = is_unix_ ? config.unixsocket : NameOf(AsTcp(endpoint));
  acceptor_.set_option(asio::socket_base::reuse_address(true));
  if (endpoint.protocol().family() == AF_INET6) acceptor_.set_option(asio::ip::v6_only(true));
  acceptor_.bind(endpoint);
  if (is_unix_ && !config.unixsocketgroup.empty()) GiveToGroup(name_, config.unixsocketgroup);
  if (is_unix_ && config.unixsocketperm != 0) {
    std::filesystem::permissions(name_, static_cast<std::filesystem::perms>(config.unixsocketperm));
  }
  acceptor_.listen(static_cast<int>(config.tcp_backlog));
}

Listener::~Listener() {
  if (is_unix_) unlink(name_.c_str());
}

Peer Listener::Prepare(Socket& socket, const Config& config) const {
  socket.non_blocking(true);
  const int descriptor = socket.native_handle();
  if (is_unix_)
    return {.address = name_ + ":0", .local_address = name_ + ":0", .descriptor = descriptor, .is_unix = true};

  socket.set_option(tcp::no_delay(true));
  if (config.tcp_keepalive_s > 0) ProbeWhenIdle(socket, config.tcp_keepalive_s);
  const tcp::endpoint remote = AsTcp(socket.remote_endpoint());
  return {.address = NameOf(remote),
          .local_address = NameOf(AsTcp(socket.local_endpoint())),
          .descriptor = descriptor,
          .is_local = remote.address().is_loopback()};
}

std::list<Listener> OpenListeners(asio::io_context& context, const Config& config) {
  std::list<Listener> listeners;
  for (const bool is_tls : {false, true}) ListenOnTcp(context, config, is_tls, listeners);
  if (!config.unixsocket.empty()) ListenOnUnixSocket(context, config, listeners);
  if (listeners.empty()) throw std::runtime_error("nothing to listen on: set 'port' and 'bind', or 'unixsocket'");
  return listeners;
}

}  // namespace scoria
