#include "server/net/transport.h"

namespace scoria {
namespace {

class PlainTransport final : public Transport {
 public:
  explicit PlainTransport(Socket socket) : socket_(std::move(socket)) {}

  void Read(std::span<char> buffer, Handler done) override {
    socket_.async_read_some(asio::buffer(buffer.data(), buffer.size()), Completing(std::move(done)));
  }

  size_t TryRead(std::span<char> buffer) override {
    std::error_code ignored;
    return socket_.read_some(asio::buffer(buffer.data(), buffer.size()), ignored);
  }

  size_t TryWrite(std::string_view bytes) override {
    std::error_code ignored;
    return socket_.write_some(asio::buffer(bytes), ignored);
  }

  void Write(std::string_view bytes, Handler done) override {
    socket_.async_write_some(asio::buffer(bytes), Completing(std::move(done)));
  }

  Socket& socket() override { return socket_; }

 private:
  Socket socket_;
};

}  // namespace

void Transport::EndOutput() {
  std::error_code ignored;
  socket().shutdown(Socket::shutdown_send, ignored);
}

std::unique_ptr<Transport> NewPlainTransport(Socket socket) {
  return std::make_unique<PlainTransport>(std::move(socket));
}

}  // namespace scoria
