#pragma once

#include <asio/basic_socket_acceptor.hpp>
#include <asio/generic/stream_protocol.hpp>
#include <asio/io_context.hpp>
#include <list>
#include <string>

#include "server/clients/client.h"
#include "server/config/config.h"

namespace scoria {

// TCP and Unix sockets alike.
using Socket = asio::generic::stream_protocol::socket;

class Listener {
 public:
  using Endpoint = asio::generic::stream_protocol::endpoint;

  // Throws std::system_error.
  Listener(asio::io_context& context, const Endpoint& endpoint, const Config& config, bool is_tls = false);
  Listener(const Listener&) = delete;
  ~Listener();

  asio::basic_socket_acceptor<asio::generic::stream_protocol>& acceptor() { return acceptor_; }
  bool is_tls() const { return is_tls_; }
  const std::string& name() const { return name_; }

  // Sets the options of a socket that was just accepted, and describes its ends. Throws std::system_error.
  Peer Prepare(Socket& socket, const Config& config) const;

 private:
  asio::basic_socket_acceptor<asio::generic::stream_protocol> acceptor_;
  std::string name_;
  bool is_unix_;
  bool is_tls_;
};

// One for each address that the settings ask for. Throws a std::runtime_error that names an address which cannot be
// had.
std::list<Listener> OpenListeners(asio::io_context& context, const Config& config);

}  // namespace scoria
