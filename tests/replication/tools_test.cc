// Stock Sentinel and twemproxy, with the configurations in examples/.
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <list>

#include "tests/replication/group.h"

namespace scoria {
namespace {

constexpr const char* kPassword = "example-secret";

// Sentinel closes its servers' connections when it changes their roles.
bool Holds(const Node& node, std::string_view field, std::string_view value) try {
  return InfoField(node.Connect()->Run("INFO"), field) == value;
} catch (const std::exception&) {
  return false;
}

class Sentinel : public testing::Test {
 protected:
  void SetUp() override {
    if (NewestRedis().empty()) GTEST_SKIP() << "SCORIA_TEST_REDIS names no redis-server";
    for (int i = 0; i < 3; ++i) {
      const std::string file = files_ / fmt::format("scoria{}.conf", i);
      const std::string follows = i == 0 ? "" : fmt::format("replicaof 127.0.0.1 {}\n", servers_.front().port());
      WriteFile(file, ReadFile(SourcePath("examples/sentinel/scoria.conf")) + follows);
      servers_.emplace_back(Words{ProgramPath("scoria-server"), file, "--maxmemory", "128mb"}, kPassword);
      if (i > 0) CatchUp(servers_.back(), servers_.front());
    }
    const std::string settings = ReadFile(SourcePath("examples/sentinel/sentinel.conf"));
    for (int i = 0; i < 3; ++i) {
      const std::string file = files_ / fmt::format("sentinel{}.conf", i);
      const int port = sentinel_ports_.emplace_back(UnusedPort());
      WriteFile(file, fmt::format("bind 127.0.0.1\nport {}\n{}", port,
                                  absl::StrReplaceAll(settings, {{"6379", servers_.front().port()}})));
      const Process& sentinel = sentinels_.emplace_back(Words{NewestRedis(), file, "--sentinel"});
      ASSERT_TRUE(Eventually([&] { return sentinel.output().find("+monitor") != std::string::npos; }));
    }
    for (const int port : sentinel_ports_) {
      ASSERT_TRUE(Eventually([&] {
        const Value group = SocketClient(port).Run("SENTINEL MASTER main");
        return FieldOf(group, "num-slaves").text == "2" && FieldOf(group, "num-other-sentinels").text == "2";
      }));
    }
  }

  Node& Primary() {
    const Value address = SocketClient(sentinel_ports_[0]).Run("SENTINEL GET-MASTER-ADDR-BY-NAME main");
    return *std::ranges::find(servers_, address.elements.at(1).text, &Node::port);
  }

  TempDirectory files_;
  std::list<Node> servers_;
  std::list<Process> sentinels_;
  std::vector<int> sentinel_ports_;
};

TEST_F(Sentinel, LosingThePrimaryLosesNoWriteThatWaitConfirmed) {
  Node& old = servers_.front();
  constexpr int kConfirmed = 200;
  for (int i = 0; i < kConfirmed; ++i) {
    ASSERT_EQ(old.Run("INCR confirmed"), Integer(i + 1));
    ASSERT_GE(old.Run("WAIT 1 0").integer, 1);
  }
  // This reaches no replica.
  for (const char* const line : {"MULTI", "CLIENT KILL TYPE replica", "SET diverged v", "EXEC"}) old.Run(line);
  old.Kill();

  ASSERT_TRUE(Eventually([&] { return &Primary() != &old; })) << sentinels_.front().output();
  Node& promoted = Primary();
  ASSERT_TRUE(Eventually([&] { return Holds(promoted, "min_slaves_good_slaves", "1"); }));
  EXPECT_EQ(promoted.Connect()->Run("INCR confirmed"), Integer(kConfirmed + 1));
  EXPECT_TRUE(Holds(promoted, "sync_full", "0"));

  old.Restart();
  ASSERT_TRUE(Eventually([&] { return Holds(old, "master_link_status", "up"); })) << sentinels_.front().output();
  EXPECT_EQ(old.Connect()->Run("MGET confirmed diverged"), Array({Bulk(std::to_string(kConfirmed + 1)), Nil()}));
  EXPECT_THAT(ReadFile(files_ / "scoria0.conf"), testing::HasSubstr("replicaof 127.0.0.1 " + promoted.port()));
}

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
