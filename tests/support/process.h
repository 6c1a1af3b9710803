// Real programs, on loopback.
#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <string>

#include "tests/support/paths.h"
#include "tests/support/redis_client.h"

namespace scoria {

// A child process, killed when this goes or the test does.
class Process {
 public:
  explicit Process(const Words& command, std::string_view input = "");
  Process(const Process&) = delete;
  ~Process();

  void Signal(int signal) const;
  bool running();
  // Returns the exit code, or 128 and the number of the signal that ended it.
  int Wait();
  // All that it has written to either stream.
  std::string output() const { return ReadFile(files_ / "output"); }

 private:
  bool Reap(int options);

  TempDirectory files_;
  pid_t pid_;
  std::optional<int> exit_code_;
};

class SocketClient : public RedisClient {
 public:
  // Both throw std::system_error if nobody is listening.
  explicit SocketClient(int port);
  explicit SocketClient(const std::string& unix_socket);
  SocketClient(const SocketClient&) = delete;
  ~SocketClient() override;

  void SendBytes(std::string_view bytes) override;
  void StopSending() const;

 private:
  void Connect(int family, const void* address, size_t size);
  bool Fill(std::string& buffer) override;

  int descriptor_ = -1;
};

int UnusedPort();

// Polls until `condition` holds. Returns false if it still does not after a generous time.
bool Eventually(const std::function<bool()>& condition);

// Scoria or Redis with a port and a directory of its own, ready for clients.
class ServerProcess {
 public:
  // `command` is the program and any settings.
  explicit ServerProcess(Words command = {ProgramPath("scoria-server")});

  void Start();  // Again, after the process has ended.
  std::unique_ptr<SocketClient> Connect() const { return std::make_unique<SocketClient>(port_); }

  Process& process() { return *process_; }
  int port() const { return port_; }
  const TempDirectory& directory() const { return directory_; }

 private:
  TempDirectory directory_;
  int port_ = UnusedPort();
  Words command_;
  std::unique_ptr<Process> process_;
};

}  // namespace scoria
