#include "tests/support/s3_server.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <filesystem>

#include "storage/backup/s3_client.h"

namespace scoria {
namespace {

using Fault = FaultyProxy::Fault;

std::string Variable(const std::string& name) {
  const char* const value = std::getenv(name.c_str());
  return value != nullptr ? value : "";
}

void SetVariable(const std::string& name, const std::string& value) {
  value.empty() ? unsetenv(name.c_str()) : setenv(name.c_str(), value.c_str(), /*replace=*/1);
}

std::string ProgramOf(S3Server::Kind kind) {
  return Variable(kind == S3Server::Kind::kMinio ? "SCORIA_TEST_MINIO" : "SCORIA_TEST_RCLONE");
}

int OpenSocket(int port, bool listens) {
  const int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const auto* const generic = reinterpret_cast<const sockaddr*>(&address);
  const bool is_open = listens ? bind(descriptor, generic, sizeof address) == 0 && listen(descriptor, 64) == 0
                               : connect(descriptor, generic, sizeof address) == 0;
  if (!is_open) throw std::system_error(errno, std::generic_category(), "the proxy's socket");
  return descriptor;
}

bool Receive(int descriptor, std::string& buffer) {
  char bytes[64 << 10];
  const ssize_t count = recv(descriptor, bytes, sizeof bytes, 0);
  if (count > 0) buffer.append(bytes, count);
  return count > 0;
}

void Send(int descriptor, std::string_view bytes) { send(descriptor, bytes.data(), bytes.size(), MSG_NOSIGNAL); }

std::string Refusal(int status, const char* code) {
  const std::string body = fmt::format("<Error><Code>{}</Code><Message>{}</Message></Error>", code, S3Server::kSecret);
  return fmt::format("HTTP/1.1 {} No\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{}", status, body.size(), body);
}

}  // namespace

Variables::Variables(const std::map<std::string, std::string>& values) {
  for (const auto& [name, value] : values) {
    earlier_[name] = Variable(name);
    SetVariable(name, value);
  }
}

Variables::~Variables() {
  for (const auto& [name, value] : earlier_) SetVariable(name, value);
}

bool S3Server::IsInstalled(Kind kind) { return !ProgramOf(kind).empty(); }

// Nothing of the developer's own AWS account may come into it.
S3Server::S3Server(Kind kind, bool tls)
    : variables_({{"AWS_ENDPOINT_URL", fmt::format("{}://127.0.0.1:{}", tls ? "https" : "http", port_)},
                  {"AWS_ENDPOINT_URL_S3", ""},
                  {"AWS_ACCESS_KEY_ID", kKeyId},
                  {"AWS_SECRET_ACCESS_KEY", kSecret},
                  {"AWS_SESSION_TOKEN", ""},
                  {"AWS_REGION", "us-east-1"},
                  {"AWS_PROFILE", ""},
                  {"AWS_SHARED_CREDENTIALS_FILE", files_ / "credentials"},
                  {"AWS_CONFIG_FILE", files_ / "config"},
                  {"AWS_CA_BUNDLE", tls ? certificate() : ""},
                  {"no_proxy", "*"}}) {
  const std::string address = fmt::format("127.0.0.1:{}", port_);
  const std::string key = files_ / "private.key";
  if (tls) {
    Process({"openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test", "-addext",
             "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate()})
        .Wait();
  }
  Words command = {"env", "-i", "HOME=" + files_.path()};
  if (kind == Kind::kMinio) {
    command.insert(command.end(),
                   {"MINIO_BROWSER=off", "MINIO_UPDATE=off", "MINIO_CALLHOME_ENABLE=off",
                    fmt::format("MINIO_ROOT_USER={}", kKeyId), fmt::format("MINIO_ROOT_PASSWORD={}", kSecret),
                    ProgramOf(kind), "server", "--address", address, "--certs-dir", files_.path()});
  } else {
    command.insert(command.end(), {ProgramOf(kind), "serve", "s3", "--addr", address, "--auth-key",
                                   fmt::format("{},{}", kKeyId, kSecret)});
    if (tls) command.insert(command.end(), {"--cert", certificate(), "--key", key});
  }
  command.push_back(files_ / "objects");
  std::filesystem::create_directory(command.back());
  process_.emplace(command);

  const bool is_ready = Eventually([&] {
    try {
      S3Client(*ParseS3Location(kBucket), {.attempts = 1}).Send({.method = "PUT"});
      return true;
    } catch (const S3Error&) {
      return !process_->running();
    }
  });
  if (!is_ready || !process_->running()) throw std::runtime_error("the S3 server did not start: " + process_->output());
}

FaultyProxy::FaultyProxy(const S3Server& server)
    : server_port_(server.port()),
      listener_(OpenSocket(port_, /*listens=*/true)),
      variables_({{"AWS_ENDPOINT_URL", fmt::format("http://127.0.0.1:{}", port_)}}),
      acceptor_([this] {
        for (int client = 0; (client = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
          connections_.emplace_back([this, client] { Serve(client); });
        }
      }) {}

FaultyProxy::~FaultyProxy() {
  shutdown(listener_, SHUT_RDWR);
  acceptor_.join();
  close(listener_);
}

void FaultyProxy::Choose(Chooser chooser) {
  const std::lock_guard lock(mutex_);
  chooser_ = std::move(chooser);
}

void FaultyProxy::Serve(int client) {
  const absl::Cleanup hang_up = [client] { close(client); };
  std::string request;
  while (request.find("\r\n\r\n") == std::string::npos) {
    if (!Receive(client, request)) return;
  }
  std::unique_lock lock(mutex_);
  const Fault fault = chooser_(request.substr(0, request.find('\r')));
  lock.unlock();
  if (fault == Fault::kCutRequest) return;

  constexpr std::string_view kExpect = "Expect: 100-continue\r\n";
  constexpr std::string_view kLength = "Content-Length: ";
  if (const size_t expect = request.find(kExpect); expect < request.find("\r\n\r\n")) {
    request.erase(expect, kExpect.size());
    Send(client, "HTTP/1.1 100 Continue\r\n\r\n");
  }
  request.insert(request.find('\n') + 1, "Connection: close\r\n");
  const size_t head_bytes = request.find("\r\n\r\n") + 4;
  const size_t length = request.find(kLength);
  const size_t body_bytes = length < head_bytes ? std::stoul(request.substr(length + kLength.size(), 20)) : 0;
  while (request.size() < head_bytes + body_bytes || fault == Fault::kStall) {
    if (!Receive(client, request)) return;
  }
  if (fault == Fault::kServerError) return Send(client, Refusal(500, "InternalError"));
  if (fault == Fault::kThrottle) return Send(client, Refusal(503, "SlowDown"));
  if (fault == Fault::kEmptyOk)
    return Send(client, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 0\r\n\r\n");
  if (fault == Fault::kChangeRequest && body_bytes > 0) request.back() ^= 1;

  const int server = OpenSocket(server_port_, /*listens=*/false);
  Send(server, request);
  std::string reply;
  while (Receive(server, reply)) continue;
  close(server);
  if (fault != Fault::kLoseReply)
    Send(client, std::string_view(reply).substr(0, reply.size() / (fault == Fault::kCutReply ? 2 : 1)));
}

}  // namespace scoria
