#include "tools/load/driver.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <span>
#include <system_error>
#include <vector>

#include "protocol/value.h"

namespace scoria {
namespace {

constexpr std::chrono::milliseconds kPatience = std::chrono::minutes(2);
constexpr size_t kReadBytes = 256 << 10;

ssize_t Checked(ssize_t result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(Checked(number, "opening a descriptor")) {}
  Descriptor(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }

  int number() const { return number_; }

 private:
  int number_;
};

class LoadClient {
 public:
  LoadClient(const DriverOptions& options, const Descriptor& poller) : options_(options), poller_(poller) {
    const sockaddr_in address{AF_INET, htons(options.port), {htonl(INADDR_LOOPBACK)}};
    const int on = 1;
    Checked(connect(socket_.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address), "connect");
    Checked(setsockopt(socket_.number(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "setsockopt");
    Watch(EPOLL_CTL_ADD);
  }

  void Start(Workload& workload, uint64_t requests) {
    output_.clear();
    for (uint64_t i = 0; i < requests; ++i) workload.AppendRequest(output_);
    unsent_ = output_;
    awaited_ = requests;
    Send();
  }

  void Send() {
    const ssize_t sent = send(socket_.number(), unsent_.data(), unsent_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0 || errno != EAGAIN) unsent_.remove_prefix(Checked(sent, "send"));
    if (awaits_room_ == !unsent_.empty()) return;
    awaits_room_ = !awaits_room_;
    Watch(EPOLL_CTL_MOD);
  }

  // Returns whether the last reply has come.
  bool Receive(std::span<char> buffer) {
    const size_t received = Checked(recv(socket_.number(), buffer.data(), buffer.size(), 0), "recv");
    if (received == 0) throw std::runtime_error("the server closed a connection");
    input_.append(buffer.data(), received);
    std::string_view unread = input_;
    for (std::string_view rest = unread; const std::optional<Token> token = TakeToken(rest); unread = rest) {
      Check(*token);
      if (awaited_ == 0) throw std::runtime_error("the server sent more replies than there were requests");
      awaited_ += token->elements - 1;
    }
    input_.erase(0, input_.size() - unread.size());
    return awaited_ == 0;
  }

 private:
  void Watch(int operation) {
    epoll_event event{awaits_room_ ? EPOLLIN | EPOLLOUT : EPOLLIN, {this}};
    Checked(epoll_ctl(poller_.number(), operation, socket_.number(), &event), "epoll_ctl");
  }

  void Check(const Token& token) const {
    using enum Value::Kind;
    if (token.kind == kError) throw std::runtime_error(fmt::format("the server answered {}", token.text));
    const bool is_miss =
        token.kind == kNullBulk || token.kind == kNullArray || (token.kind == kArray && token.elements == 0);
    if (is_miss && !options_.allow_misses) throw std::runtime_error("a reply was null or empty");
  }

  const DriverOptions& options_;
  const Descriptor& poller_;
  Descriptor socket_{socket(AF_INET, SOCK_STREAM, 0)};
  std::string output_;
  std::string_view unsent_;
  bool awaits_room_ = false;
  std::string input_;
  uint64_t awaited_ = 0;  // Tokens, as far as they have been announced.
};

}  // namespace

double Drive(const DriverOptions& options, Workload& workload) {
  const Descriptor poller(epoll_create1(0));
  std::deque<LoadClient> clients;
  for (int i = 0; i < options.clients; ++i) clients.emplace_back(options, poller);
  std::vector<epoll_event> events(clients.size());
  std::vector<char> buffer(kReadBytes);

  uint64_t unissued = options.requests;
  size_t busy = 0;
  const auto start = [&](LoadClient& client) {
    if (unissued == 0) return;
    const uint64_t requests = std::min(options.depth, unissued);
    unissued -= requests;
    ++busy;
    client.Start(workload, requests);
  };

  const auto started = std::chrono::steady_clock::now();
  std::ranges::for_each(clients, start);
  while (busy > 0) {
    const size_t ready = Checked(epoll_wait(poller.number(), events.data(), events.size(), kPatience.count()), "epoll");
    if (ready == 0) throw std::runtime_error("the server has stopped answering");
    for (const epoll_event& event : std::span(events).first(ready)) {
      auto& client = *static_cast<LoadClient*>(event.data.ptr);
      if (event.events & EPOLLOUT) client.Send();
      if (event.events == EPOLLOUT || !client.Receive(buffer)) continue;
      --busy;
      start(client);
    }
  }
  return options.requests / std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
}

}  // namespace scoria
