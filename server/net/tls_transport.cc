#include "server/net/tls_transport.h"

#include <asio/post.hpp>
#include <asio/ssl.hpp>
#include <asio/steady_timer.hpp>

#include "server/link/close_notify.h"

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

  // Only from the record that OpenSSL has decrypted already.
  size_t TryRead(std::span<char> buffer) override {
    size_t bytes = 0;
    SSL* const ssl = stream_.native_handle();
    return SSL_pending(ssl) > 0 && SSL_read_ex(ssl, buffer.data(), buffer.size(), &bytes) == 1 ? bytes : 0;
  }

  size_t TryWrite(std::string_view /*bytes*/) override { return 0; }  // Half a record cannot be taken back.

  void Write(std::string_view bytes, Handler done) override {
    stream_.async_write_some(asio::buffer(bytes), Completing(std::move(done)));
  }

  void EndOutput() override {
    SendCloseNotify(stream_);
    Transport::EndOutput();
  }

  Socket& socket() override { return stream_.next_layer(); }
  asio::ssl::stream<Socket>& stream() { return stream_; }

  std::string PeerCommonName() {
    const X509* const certificate = SSL_get0_peer_certificate(stream_.native_handle());
    if (certificate == nullptr) return {};
    const X509_NAME* const subject = X509_get_subject_name(certificate);
    const int index = X509_NAME_get_index_by_NID(subject, NID_commonName, -1);
    if (index < 0) return {};
    unsigned char* text = nullptr;  // A certificate may spell the name in any of several encodings.
    const int size = ASN1_STRING_to_UTF8(&text, X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, index)));
    std::string name(text, text + std::max(size, 0));
    OPENSSL_free(text);
    return name;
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
