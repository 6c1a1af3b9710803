#pragma once

#include "server/net/transport.h"

namespace scoria {

// Gets the stream, and the common name in the client's certificate if it showed one.
using TlsHandler = std::function<void(std::unique_ptr<Transport> transport, std::string common_name)>;

// Shakes hands on the socket's own thread, and calls `done` there. A client that fails, or takes too long, is dropped.
void AcceptTls(Socket socket, const std::shared_ptr<ssl_ctx_st>& context, TlsHandler done);

}  // namespace scoria
