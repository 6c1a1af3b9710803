// Real S3 servers on loopback, and a proxy for the faults that they will not produce.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "tests/support/process.h"

namespace scoria {

// Sets variables of this process, and so of its children, for as long as it lives. An empty value unsets one.
class Variables {
 public:
  explicit Variables(const std::map<std::string, std::string>& values);
  Variables(const Variables&) = delete;
  ~Variables();

 private:
  std::map<std::string, std::string> earlier_;
};

// It has one empty bucket, and AWS's variables point at it for as long as it lives.
class S3Server {
 public:
  enum class Kind { kMinio, kRclone };
  static constexpr const char* kBucket = "s3://bucket";
  static constexpr const char* kKeyId = "test-key-id";
  static constexpr const char* kSecret = "not/a+real=secret";

  static bool IsInstalled(Kind kind);
  // With `tls`, its certificate is signed by nobody else.
  explicit S3Server(Kind kind, bool tls = false);

  int port() const { return port_; }
  std::string certificate() const { return files_ / "public.crt"; }

 private:
  TempDirectory files_;
  int port_ = UnusedPort();
  Variables variables_;
  std::optional<Process> process_;
};

// Stands between AWS's variables and a server, and takes one request on each connection.
class FaultyProxy {
 public:
  enum class Fault {
    kNone,
    kServerError,
    kThrottle,
    kStall,
    kCutRequest,
    kChangeRequest,
    kCutReply,
    kLoseReply,
    kEmptyOk,  // The server never sees the request.
  };
  // It is given the request's first line, such as "GET /bucket/files/1 HTTP/1.1", one request at a time.
  using Chooser = std::function<Fault(const std::string& line)>;

  explicit FaultyProxy(const S3Server& server);
  ~FaultyProxy();

  void Choose(Chooser chooser);

 private:
  void Serve(int client);

  const int server_port_;
  const int port_ = UnusedPort();
  const int listener_;
  Variables variables_;
  std::mutex mutex_;
  Chooser chooser_ = [](const std::string&) { return Fault::kNone; };
  std::list<std::jthread> connections_;
  std::jthread acceptor_;
};

}  // namespace scoria
