#include "server/net/tls_transport.h"

#include <asio/post.hpp>
#include <asio/ssl.hpp>
#include <asio/steady_timer.hpp>

namespace scoria {
namespace {

constexpr auto kMaxHandshakeTime = std::chrono::seconds(10);

// Asio takes over one reference.
asio::ssl::context Borrow(SSL_CTX* context) {
  SSL_CTX_up_ref(context);
  return asio::ssl::context(context);
}

class TlsTransport final : public Transport {
 public:
  TlsTransport(Socket socket, SSL_CTX* context) : context_(Borrow(context)), stream_(std::move(socket), context_) {}

  void Read(std::span<char> buffer, Handler done) override {
    stream_.async_read_some(asio::buffer(buffer.data(), buffer.size()), Completing(std::move(done)));
  }

  size_t TryWrite(std::string_view /*bytes*/) override { return 0; }  // Half a record cannot be taken back.

  void Write(std::string_view bytes, Handler done) override {
    stream_.async_write_some(asio::buffer(bytes), Completing(std::move(done)));
  }

  Socket& socket() override { return stream_.next_layer(); }
  asio::ssl::stream<Socket>& stream() { return stream_; }

  std::string PeerCommonName() {
    const X509* const certificate = SSL_get0_peer_certificate(stream_.native_handle());
    char name[256];
    const int size = certificate == nullptr ? 0
                                            : X509_NAME_get_text_by_NID(X509_get_subject_name(certificate),
                                                                        NID_commonName, name, sizeof name);
    return {name, static_cast<size_t>(std::max(size, 0))};
  }

 private:
  asio::ssl::context context_;
  asio::ssl::stream<Socket> stream_;
};

struct Handshake : std::enable_shared_from_this<Handshake> {
  Handshake(std::unique_ptr<TlsTransport> transport, TlsHandler done)
      : transport(std::move(transport)),
        timer(this->transport->socket().get_executor(), kMaxHandshakeTime),
        done(std::move(done)) {}

  void Start() {
    timer.async_wait([self = shared_from_this()](const std::error_code& /*cancelled*/) {
      std::error_code ignored;
      if (self->transport) self->transport->socket().close(ignored);
    });
    transport->stream().async_handshake(
        asio::ssl::stream_base::server, [self = shared_from_this()](const std::error_code& error) {
          self->timer.cancel();
          if (error) return Log(LogLevel::kVerbose, "A TLS handshake failed: {}", error.message());
          std::string name = self->transport->PeerCommonName();
          self->done(std::move(self->transport), std::move(name));
        });
  }

  std::unique_ptr<TlsTransport> transport;
  asio::steady_timer timer;
  TlsHandler done;
};

}  // namespace

void AcceptTls(Socket socket, const std::shared_ptr<ssl_ctx_st>& context, TlsHandler done) {
  const auto handshake =
      std::make_shared<Handshake>(std::make_unique<TlsTransport>(std::move(socket), context.get()), std::move(done));
  asio::post(handshake->timer.get_executor(), [handshake] { handshake->Start(); });
}

}  // namespace scoria
