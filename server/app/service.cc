#include "server/app/service.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <system_error>

#include "base/allocator.h"
#include "base/text.h"

namespace scoria {
namespace {

// Returns the pipe on which the parent waits for a byte.
int ForkIntoBackground() {
  int ends[2];
  const pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot daemonize");
  close(ends[child == 0 ? 0 : 1]);
  if (char ready = 0; child != 0) std::_Exit(read(ends[0], &ready, 1) == 1 ? EXIT_SUCCESS : EXIT_FAILURE);
  setsid();
  RestartAllocatorThread();
  return ends[1];
}

void LeaveTerminal() {
  const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing, stream);
  close(nothing);
}

// A name that starts with @ is in the abstract namespace.
void NotifySystemd(const std::string& name, std::string_view message) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const size_t length = name.copy(address.sun_path, sizeof address.sun_path);
  if (name.starts_with('@')) address.sun_path[0] = '\0';
  const int descriptor = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (sendto(descriptor, message.data(), message.size(), 0, reinterpret_cast<sockaddr*>(&address),
             offsetof(sockaddr_un, sun_path) + length) < 0) {
    Log(LogLevel::kWarning, "Cannot notify systemd: {}", std::generic_category().message(errno));
  }
  close(descriptor);
}

}  // namespace

Service::Service(const Config& config) : pidfile_(config.pidfile) {
  const char* const socket_name = std::getenv("NOTIFY_SOCKET");
  if (config.supervised != Supervision::kNo && socket_name != nullptr) notify_socket_ = socket_name;
  if (config.daemonize && notify_socket_.empty()) parent_pipe_ = ForkIntoBackground();
}

Service::~Service() {
  if (wrote_pidfile_) unlink(pidfile_.c_str());
}

void Service::AnnounceReady() {
  if (!pidfile_.empty()) {
    wrote_pidfile_ = (std::ofstream(pidfile_) << getpid() << std::endl).good();
    if (!wrote_pidfile_) Log(LogLevel::kWarning, "Cannot write the pidfile {}", Quote(pidfile_));
  }
  if (!notify_socket_.empty()) NotifySystemd(notify_socket_, "READY=1");
  if (parent_pipe_ < 0) return;
  LeaveTerminal();
  if (write(parent_pipe_, "", 1) < 0) Log(LogLevel::kVerbose, "The process that started the server has gone");
  close(parent_pipe_);
}

}  // namespace scoria
