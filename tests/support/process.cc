#include "tests/support/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "base/random.h"

namespace scoria {
namespace {

constexpr int kPatienceSeconds = 120;

std::system_error SystemError(const char* what) { return {errno, std::generic_category(), what}; }

sockaddr_in Loopback(int port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

}  // namespace

Process::Process(const Words& command, std::string_view input) {
  WriteFile(files_ / "input", input);
  const int in = open((files_ / "input").c_str(), O_RDONLY | O_CLOEXEC);
  const int out = open((files_ / "output").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  std::vector<char*> argv;
  for (const std::string& word : command) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  pid_ = fork();
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(in, STDIN_FILENO);
    dup2(out, STDOUT_FILENO);
    dup2(out, STDERR_FILENO);
    execvp(argv[0], argv.data());
    _exit(127);
  }
  close(in);
  close(out);
  if (pid_ < 0) throw SystemError("fork");
}

Process::~Process() {
  Signal(SIGKILL);
  Wait();
}

void Process::Signal(int signal) const {
  if (!exit_code_) kill(pid_, signal);
}

bool Process::Reap(int options) {
  if (int status = 0; !exit_code_ && waitpid(pid_, &status, options) == pid_) {
    exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return exit_code_.has_value();
}

bool Process::running() { return !Reap(WNOHANG); }

int Process::Wait() {
  Reap(0);
  return exit_code_.value_or(-1);
}

SocketClient::SocketClient(int port) {
  const sockaddr_in address = Loopback(port);
  Connect(AF_INET, &address, sizeof address);
  const int on = 1;
  setsockopt(descriptor_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

SocketClient::SocketClient(const std::string& unix_socket) {
  sockaddr_un address{.sun_family = AF_UNIX};
  unix_socket.copy(address.sun_path, sizeof address.sun_path - 1);
  Connect(AF_UNIX, &address, sizeof address);
}

SocketClient::~SocketClient() { close(descriptor_); }

void SocketClient::Connect(int family, const void* address, size_t size) {
  descriptor_ = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const timeval patience{.tv_sec = kPatienceSeconds};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(descriptor_, SOL_SOCKET, option, &patience, sizeof patience);
  if (connect(descriptor_, static_cast<const sockaddr*>(address), size) == 0) return;
  close(descriptor_);
  throw SystemError("connect");
}

void SocketClient::SendBytes(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0) throw SystemError("send");
    bytes.remove_prefix(sent);
  }
}

void SocketClient::StopSending() const { shutdown(descriptor_, SHUT_WR); }

bool SocketClient::Fill(std::string& buffer) {
  char bytes[64 << 10];
  const ssize_t received = recv(descriptor_, bytes, sizeof bytes, 0);
  if (received < 0 && errno != ECONNRESET) throw SystemError("recv");
  if (received > 0) buffer.append(bytes, received);
  return received > 0;
}

// A server may be down for a while, and must find its port again. So these lie below those that the kernel gives to
// connections, and each is kept from other tests by a name that this process holds until it ends.
int UnusedPort() {
  while (true) {
    const int port = 10'000 + static_cast<int>(RandomBelow(20'000));
    sockaddr_un name{.sun_family = AF_UNIX};
    fmt::format_to(name.sun_path + 1, "scoria-test-port-{}", port);
    const sockaddr_in address = Loopback(port);
    const int claim = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (claim < 0 || probe < 0) throw SystemError("socket");
    const bool is_free = bind(claim, reinterpret_cast<const sockaddr*>(&name), sizeof name) == 0 &&
                         bind(probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
    close(probe);
    if (is_free) return port;
    close(claim);
  }
}

bool Eventually(const std::function<bool()>& condition) {
  const auto give_up = std::chrono::steady_clock::now() + std::chrono::seconds(kPatienceSeconds);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > give_up) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return true;
}

ServerProcess::ServerProcess(Words command) : command_(std::move(command)) {
  command_.insert(command_.end(), {"--bind", "127.0.0.1", "--port", std::to_string(port_), "--dir", directory_.path()});
  const char* const threads = std::getenv("SCORIA_TEST_IO_THREADS");
  if (threads != nullptr && command_[0] == ProgramPath("scoria-server")) {
    command_.insert(command_.end(), {"--io-threads", threads});
  }
  Start();
}

void ServerProcess::Start() {
  process_ = std::make_unique<Process>(command_);
  const auto ready = [&] { return process_->output().find("Ready to accept connections") != std::string::npos; };
  Eventually([&] { return ready() || !process_->running(); });
  if (!ready()) throw std::runtime_error(command_[0] + " did not start: " + process_->output());
}

}  // namespace scoria
