#pragma once

#include <asio/ssl.hpp>

namespace scoria {

// Tells the peer that the stream is whole, if the socket has room for that. No write may be under way.
template <typename Socket>
void SendCloseNotify(asio::ssl::stream<Socket>& stream) {
  SSL* const ssl = stream.native_handle();
  const int state = SSL_get_shutdown(ssl);
  if (SSL_in_init(ssl) || (state & SSL_SENT_SHUTDOWN)) return;
  std::error_code ignored;
  stream.next_layer().non_blocking(true, ignored);
  SSL_set_shutdown(ssl, state | SSL_RECEIVED_SHUTDOWN);  // Or Asio would go on to read the peer's.
  stream.shutdown(ignored);
  SSL_set_shutdown(ssl, state | SSL_SENT_SHUTDOWN);
}

}  // namespace scoria
