#include "tests/replication/relay.h"

#include <arpa/inet.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <list>
#include <mutex>
#include <system_error>
#include <thread>

#include "tests/support/process.h"

namespace scoria {
namespace {

constexpr int kPollMs = 5;

int Attach(int port, decltype(connect) how) {
  const int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (how(descriptor, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0) return descriptor;
  close(descriptor);
  return -1;
}

}  // namespace

class Relay::State {
 public:
  explicit State(int server_port) : server_port_(server_port) {
    if (listen(listener_, 16) != 0) throw std::system_error(errno, std::generic_category(), "listen");
    acceptor_ = std::jthread([this](const std::stop_token& stop) { Accept(stop); });
  }

  ~State() {
    acceptor_ = {};
    close(listener_);
  }

  const int port = UnusedPort();
  std::mutex mutex;
  uint64_t allowance = UINT64_MAX;
  std::string trigger;

 private:
  void Accept(const std::stop_token& stop) {
    std::list<std::jthread> connections;
    for (pollfd waiting{listener_, POLLIN}; !stop.stop_requested();) {
      if (poll(&waiting, 1, kPollMs) != 1) continue;
      connections.emplace_back([this, &stop, client = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)] {
        const int server = Attach(server_port_, connect);
        while (server >= 0 && !stop.stop_requested() && Pass(client, server)) continue;
        close(client);
        close(server);
      });
    }
  }

  // Returns false once either side has gone.
  bool Pass(int client, int server) {
    std::array<char, 64 << 10> buffer{};
    std::unique_lock lock(mutex);
    std::array<pollfd, 2> ends = {{{client, POLLIN}, {allowance > 0 ? server : -1, POLLIN}}};
    lock.unlock();
    poll(ends.data(), ends.size(), kPollMs);
    for (const pollfd& end : ends) {
      const bool from_server = end.fd == server;
      lock.lock();
      const uint64_t most = from_server ? std::min<uint64_t>(allowance, buffer.size()) : buffer.size();
      const ssize_t bytes = end.revents != 0 && most > 0 ? recv(end.fd, buffer.data(), most, 0) : -2;
      const std::string_view text(buffer.data(), std::max<ssize_t>(bytes, 0));
      if (from_server) allowance -= text.size();
      else if (!trigger.empty() && text.find(trigger) != std::string_view::npos) allowance = 0, trigger.clear();
      lock.unlock();
      if (bytes == -2) continue;
      if (bytes <= 0 || send(from_server ? client : server, text.data(), text.size(), MSG_NOSIGNAL) != bytes)
        return false;
    }
    return true;
  }

  const int server_port_;
  const int listener_ = Attach(port, bind);
  std::jthread acceptor_;
};

Relay::Relay(const std::string& server_port) : state_(std::make_unique<State>(std::stoi(server_port))) {}
Relay::~Relay() = default;

std::string Relay::port() const { return std::to_string(state_->port); }

void Relay::Allow(uint64_t bytes) {
  const std::lock_guard lock(state_->mutex);
  state_->allowance = bytes;
}

void Relay::HoldAfter(const std::string& text) {
  const std::lock_guard lock(state_->mutex);
  state_->trigger = text;
}

}  // namespace scoria
