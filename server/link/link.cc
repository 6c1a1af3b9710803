#include "server/link/link.h"

#include <fmt/core.h>

#include <asio/connect.hpp>
#include <asio/generic/stream_protocol.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/local/stream_protocol.hpp>
#include <asio/ssl.hpp>

#include "base/clock.h"
#include "server/link/close_notify.h"

namespace scoria {
namespace {

using namespace std::chrono_literals;
using Protocol = asio::generic::stream_protocol;

constexpr size_t kReadBytes = 256 << 10;
constexpr size_t kMaxReplyBytes = 1 << 20;

// The result of an operation that is under way.
struct Outcome {
  bool done = false;
  std::error_code error;
  size_t bytes = 0;

  auto Handler() {
    *this = {};
    return [this](const std::error_code& result, size_t moved = 0) { *this = {true, result, moved}; };
  }
};

}  // namespace

// Operations are asynchronous only so that they can time out. A read stays under way from one call to the next.
class Link::State {
 public:
  explicit State(LinkOptions options) : options_(std::move(options)) {}
  ~State() {
    if (tls_ && step_.done) SendCloseNotify(*tls_);
  }

  void set_timeout(std::chrono::milliseconds timeout) { options_.timeout = timeout; }

  void Connect() {
    const std::vector<Protocol::endpoint> endpoints = Resolve();
    asio::async_connect(socket_, endpoints, [done = step_.Handler()](const auto& error, const auto&) { done(error); });
    Finish();
    std::error_code ignored;
    socket_.set_option(asio::ip::tcp::no_delay(true), ignored);
    if (!options_.tls) return;
    SSL_CTX_up_ref(options_.tls.get());  // Asio takes over one reference.
    tls_.emplace(socket_, tls_context_.emplace(options_.tls.get()));
    NameServer();
    tls_->async_handshake(asio::ssl::stream_base::client, step_.Handler());
    Finish();
  }

  void Write(std::string_view bytes) {
    while (!bytes.empty()) {
      if (tls_) tls_->async_write_some(asio::buffer(bytes), step_.Handler());
      else socket_.async_write_some(asio::buffer(bytes), step_.Handler());
      bytes.remove_prefix(Finish());
    }
  }

  bool Fill(std::chrono::milliseconds patience) {
    if (!unread.empty()) return true;
    if (!std::exchange(reading_, true)) {
      waiting_since_us_ = SteadyUs();
      if (tls_) tls_->async_read_some(asio::buffer(buffer_), read_.Handler());
      else socket_.async_read_some(asio::buffer(buffer_), read_.Handler());
    }
    if (!Await(read_, patience, waiting_since_us_)) return false;
    reading_ = false;
    unread = {buffer_.data(), read_.bytes};
    heard_at_us = SteadyUs();
    return true;
  }

  std::string_view unread;
  int64_t heard_at_us = SteadyUs();

 private:
  std::vector<Protocol::endpoint> Resolve() {
    if (!options_.unix_socket.empty()) return {asio::local::stream_protocol::endpoint(options_.unix_socket)};
    std::vector<Protocol::endpoint> endpoints;
    resolver_.async_resolve(options_.address.host, std::to_string(options_.address.port),
                            [&, done = step_.Handler()](const std::error_code& error, const auto& results) {
                              for (const auto& result : results) endpoints.emplace_back(result.endpoint());
                              done(error);
                            });
    Finish();
    return endpoints;
  }

  // A proxy in front of a hosted Redis routes by this name (SNI), which may not be an address.
  void NameServer() {
    const std::string& host = options_.address.host;
    std::error_code is_name;
    asio::ip::make_address(host, is_name);
    if (is_name && !host.empty()) SSL_set_tlsext_host_name(tls_->native_handle(), host.c_str());
  }

  size_t Finish() {
    for (const int64_t since_us = SteadyUs(); !Await(step_, 100ms, since_us);) continue;
    return step_.bytes;
  }

  bool Await(const Outcome& outcome, std::chrono::milliseconds patience, int64_t since_us) {
    options_.tick();
    const auto deadline = std::chrono::steady_clock::now() + std::min({patience, options_.timeout, 100ms});
    io_.restart();
    io_.poll();
    while (!outcome.done && io_.run_one_until(deadline) > 0) continue;
    if (outcome.error) throw LinkError(outcome.error == asio::error::eof ? "it hung up" : outcome.error.message());
    if (!outcome.done && (SteadyUs() - since_us) / 1000 >= options_.timeout.count()) throw LinkError("it timed out");
    return outcome.done;
  }

  LinkOptions options_;
  std::vector<char> buffer_ = std::vector<char>(kReadBytes);
  Outcome step_;
  Outcome read_;
  bool reading_ = false;
  int64_t waiting_since_us_ = 0;
  asio::io_context io_{1};
  asio::ip::tcp::resolver resolver_{io_};
  Protocol::socket socket_{io_};
  std::optional<asio::ssl::context> tls_context_;
  std::optional<asio::ssl::stream<Protocol::socket&>> tls_;
};

Link::Link(LinkOptions options) : state_(std::make_unique<State>(std::move(options))) { state_->Connect(); }
Link::~Link() = default;

void Link::set_timeout(std::chrono::milliseconds timeout) { state_->set_timeout(timeout); }
void Link::Write(std::string_view bytes) { state_->Write(bytes); }
void Link::Send(const std::vector<std::string>& words) { Write(EncodeRequest(OwnedRequest(words).view())); }

Value Link::Receive() try {
  for (std::string received; received.size() < kMaxReplyBytes;) {
    received += ReadLine() + "\r\n";
    std::string_view input = received;
    if (std::optional<Value> reply = TakeValue(input)) return std::move(*reply);
  }
  throw LinkError("its reply is too long");
} catch (const ProtocolError& error) {
  throw LinkError(fmt::format("it does not speak RESP: {}", error.what()));
}

Value Link::Call(const std::vector<std::string>& words) {
  Send(words);
  return Receive();
}

void ThrowRefusal(const Value& reply) {
  if (reply.text.starts_with("NOAUTH") || reply.text.starts_with("NOPERM")) throw NotAuthorized(reply.text);
  throw LinkError(reply.text);
}

void Link::LogIn(const std::string& user, const std::string& password) {
  if (user.empty() && password.empty()) return;
  const Value reply = user.empty() ? Call({"AUTH", password}) : Call({"AUTH", user, password});
  if (reply.kind == Value::Kind::kError) throw NotAuthorized("cannot log in: " + reply.text);
}

std::string Link::ReadLine() {
  while (Peek().front() == '\n') Consume(1);
  std::string line;
  for (; !line.ends_with("\r\n"); Consume(1)) {
    if (line.size() == kMaxReplyBytes) throw LinkError("its reply is too long");
    line += Peek().front();
  }
  return line.substr(0, line.size() - 2);
}

std::string_view Link::Peek() {
  while (!HasInput(100ms)) continue;
  return state_->unread;
}

void Link::Consume(size_t bytes) { state_->unread.remove_prefix(bytes); }
bool Link::HasInput(std::chrono::milliseconds patience) { return state_->Fill(patience); }
int64_t Link::heard_at_us() const { return state_->heard_at_us; }

}  // namespace scoria
