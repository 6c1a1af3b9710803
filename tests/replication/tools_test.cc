// Stock twemproxy, with the configuration in examples/.
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "tests/replication/group.h"

namespace scoria {
namespace {

TEST(Twemproxy, SpreadsKeysOverServers) {
  if (Process({"/usr/sbin/nutcracker", "--version"}).Wait() != 0) GTEST_SKIP() << "nutcracker is not installed";
  Node shards[] = {Node(Scoria()), Node(Scoria()), Node(Scoria())};
  const int port = UnusedPort();
  const TempDirectory files;
  WriteFile(files / "nutcracker.yml", absl::StrReplaceAll(ReadFile(SourcePath("examples/twemproxy/nutcracker.yml")),
                                                          {{"22121", std::to_string(port)},
                                                           {"6381", shards[0].port()},
                                                           {"6382", shards[1].port()},
                                                           {"6383", shards[2].port()}}));
  const Process proxy({"/usr/sbin/nutcracker", "--conf-file", files / "nutcracker.yml", "--stats-addr", "127.0.0.1",
                       "--stats-port", std::to_string(UnusedPort())});
  std::optional<SocketClient> client;
  ASSERT_TRUE(Eventually([&] {
    try {
      return client.emplace(port).Run("PING") == Status("PONG");
    } catch (const std::system_error&) {
      return false;
    }
  })) << proxy.output();

  for (int i = 0; i < 300; ++i) ASSERT_EQ(client->Run({"SET", fmt::format("k{}", i), std::to_string(i)}), Ok());
  int64_t total = 0;
  for (Node& shard : shards) {
    EXPECT_GT(shard.Run("DBSIZE").integer, 30);
    total += shard.Run("DBSIZE").integer;
  }
  EXPECT_EQ(total, 300);
  EXPECT_EQ(client->Run("MGET k1 k20 k299"), BulkArray({"1", "20", "299"}));
  EXPECT_EQ(client->Run("DEL k1 k2 k3 k4 none"), Integer(4));
  for (const char* const line : {"HSET h f v", "RPUSH l a", "SADD {s}1 m", "ZADD z 1 m", "PFADD p m", "EXPIRE h 100",
                                 "SUNIONSTORE {s}2 {s}1", "EVAL \"return redis.call('INCR', KEYS[1])\" 1 n"}) {
    EXPECT_EQ(client->Run(line), Integer(1)) << line;
  }
  for (const char* const line : {"XADD x * f v", "MULTI", "BLPOP l 1", "SCAN 0", "SUBSCRIBE c", "PUBLISH c m"}) {
    SocketClient refused(port);
    refused.Send(line);
    EXPECT_EQ(refused.TryReceive(), std::nullopt) << line;
  }
}

}  // namespace
}  // namespace scoria
