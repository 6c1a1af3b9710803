// Real servers that follow one another, on loopback.
#pragma once

#include <gmock/gmock.h>

#include <map>

#include "tests/support/generator.h"
#include "tests/support/process.h"
#include "tests/support/values.h"

namespace scoria {

// A server, and a connection to it that outlasts its restarts.
class Node {
 public:
  explicit Node(const Words& command, std::string password = "");

  Value Run(std::string_view line);
  Value Run(const Words& words);
  // For a server that may close any connection, as one of a cluster does when its lease ends with a reply on its way.
  void RunAgainIfClosed() { runs_again_ = true; }
  std::string Info(std::string_view field) { return InfoField(Run("INFO everything"), field); }
  SocketClient& client();
  std::unique_ptr<SocketClient> Connect() const;

  void Follow(const Node& primary) { ASSERT_EQ(Run({"REPLICAOF", "127.0.0.1", primary.port()}), Ok()); }
  void Kill();
  void Restart() { server_.Start(); }

  std::string port() const { return std::to_string(server_.port()); }
  Process& process() { return server_.process(); }
  const TempDirectory& directory() const { return server_.directory(); }

 private:
  bool runs_again_ = false;
  ServerProcess server_;
  std::string password_;
  std::unique_ptr<SocketClient> client_;
};

// Both take settings as on a command line. Redis's program is empty if there is none.
Words Scoria(std::string_view flags = "");
Words Redis(const std::string& program, std::string_view flags = "");
std::string NewestRedis();
std::string NewestValkey();
// Makes the program, which is 7.0, in `folder`.
std::string DebiansRedis(const TempDirectory& folder);

// Random writes of every type, with small and large values, deadlines, MULTI and scripts.
class Writer {
 public:
  // `newest` adds the commands that Redis 7.0 lacks.
  explicit Writer(uint64_t seed, bool newest = true);
  void Write(RedisClient& client, int commands);

 private:
  Generator generator_;
  std::vector<std::string_view> patterns_;
};

// Every key of the first three databases, and the functions, without what depends on a server's own clock.
std::map<std::string, std::string> ContentsOf(RedisClient& node);
inline std::map<std::string, std::string> ContentsOf(Node& node) { return ContentsOf(node.client()); }

// Waits until the replica's link is up, and it has all that the primary has now.
void CatchUp(Node& replica, Node& primary);
void ExpectCopy(Node& replica, Node& primary);
// Stops the server, and has scoria-admin check its directory.
void ExpectSound(Node& node);

}  // namespace scoria
