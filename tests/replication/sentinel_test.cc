// Stock Sentinel, with the configurations in examples/.
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <thread>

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
  }

  // The first is the primary, and the others follow it.
  Node& AddServer(const std::string& program, const std::string& more_settings = "") {
    const std::string file = files_ / fmt::format("server{}.conf", servers_.size());
    const std::string follows =
        servers_.empty() ? "" : fmt::format("replicaof 127.0.0.1 {}\n", servers_.front().port());
    WriteFile(file, ReadFile(SourcePath("examples/sentinel/scoria.conf")) + follows + more_settings);
    Node& server = servers_.emplace_back(
        Words{program, file, "--maxmemory", "128mb", "--repl-diskless-sync-delay", "0"}, kPassword);
    EXPECT_TRUE(follows.empty() || Eventually([&] { return Holds(server, "master_link_status", "up"); }));
    return server;
  }

  // They look around more often than usual, which only shortens the waits.
  void StartSentinels() {
    const std::string settings = ReadFile(SourcePath("examples/sentinel/sentinel.conf"));
    for (int i = 0; i < 3; ++i) {
      const std::string file = files_ / fmt::format("sentinel{}.conf", i);
      const int port = sentinel_ports_.emplace_back(UnusedPort());
      WriteFile(file, fmt::format("bind 127.0.0.1\nport {}\n{}", port,
                                  absl::StrReplaceAll(settings, {{"6379", servers_.front().port()}})));
      const Process& sentinel = sentinels_.emplace_back(Words{NewestRedis(), file, "--sentinel"});
      ASSERT_TRUE(Eventually([&] { return sentinel.output().find("+monitor") != std::string::npos; }));
      ASSERT_EQ(SocketClient(port).Run("SENTINEL DEBUG INFO-PERIOD 1000 PUBLISH-PERIOD 500"), Ok());
    }
    AwaitInEachView("num-slaves", std::to_string(servers_.size() - 1));
    AwaitInEachView("num-other-sentinels", "2");
  }

  Value Ask(std::string_view line) { return SocketClient(sentinel_ports_[0]).Run(line); }

  void AwaitInEachView(std::string_view field, const std::string& value) {
    for (const int port : sentinel_ports_) {
      ASSERT_TRUE(Eventually([&] {
        return FieldOf(SocketClient(port).Run("SENTINEL MASTER main"), field).text == value;
      })) << field
          << sentinels_.front().output();
    }
  }

  Node& Primary() {
    const Value address = Ask("SENTINEL GET-MASTER-ADDR-BY-NAME main");
    return *std::ranges::find(servers_, address.elements.at(1).text, &Node::port);
  }

  // Writes as a client of Sentinel does: it keeps its connection until that fails it, and only then asks where to go.
  void CountUp(const std::stop_token& stop, std::atomic<int64_t>& acknowledged) {
    while (!stop.stop_requested()) try {
        for (const auto client = Primary().Connect(); !stop.stop_requested(); ++acknowledged) {
          client->Run("BLPOP nothing 0.002");
          if (client->Run({"SADD", "written", std::to_string(acknowledged)}).kind == Value::Kind::kError) break;
        }
      } catch (const std::exception&) {
        continue;
      }
  }

  const std::string scoria_ = ProgramPath("scoria-server");
  TempDirectory files_;
  std::list<Node> servers_;
  std::list<Process> sentinels_;
  std::vector<int> sentinel_ports_;
};

TEST_F(Sentinel, LosingThePrimaryLosesNoWriteThatWaitConfirmed) {
  for (int i = 0; i < 3; ++i) AddServer(scoria_, "min-replicas-to-write 1\n");
  ASSERT_NO_FATAL_FAILURE(StartSentinels());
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
  EXPECT_THAT(ReadFile(files_ / "server0.conf"), testing::HasSubstr("replicaof 127.0.0.1 " + promoted.port()));
}

TEST_F(Sentinel, TheSurvivorOfTwoServersTakesWrites) {
  Node& old = AddServer(scoria_);
  Node& survivor = AddServer(scoria_);
  ASSERT_NO_FATAL_FAILURE(StartSentinels());
  old.Kill();
  AwaitInEachView("port", survivor.port());
  EXPECT_EQ(survivor.Connect()->Run("SET k v"), Ok());
}

// The numbers are those of the steps in docs/migration.md.
TEST_F(Sentinel, MovingInFromAWatchedRedisLosesNoWrite) {
  Node& redis = AddServer(NewestRedis());
  Node& redis_replica = AddServer(NewestRedis());
  Node& scoria = AddServer(scoria_, "replica-priority 0\n");  // 1
  ASSERT_NO_FATAL_FAILURE(StartSentinels());
  std::atomic<int64_t> acknowledged = 0;
  std::jthread writer([&](const std::stop_token& stop) { CountUp(stop, acknowledged); });
  const auto await_more_writes = [&] {
    return Eventually([&, goal = acknowledged + 20] { return acknowledged >= goal; });
  };
  ASSERT_TRUE(await_more_writes());

  ASSERT_EQ(scoria.Run("CONFIG SET replica-priority 1"), Ok());  // 2
  ASSERT_TRUE(Eventually([&] {
    return std::ranges::any_of(Ask("SENTINEL REPLICAS main").elements,
                               [](const Value& replica) { return FieldOf(replica, "slave-priority").text == "1"; });
  }));
  redis_replica.Kill();                                                                         // 3
  ASSERT_EQ(redis.Run("CONFIG SET min-replicas-to-write 1000 min-replicas-max-lag 10"), Ok());  // 4
  CatchUp(scoria, redis);                                                                       // 5
  ASSERT_EQ(Ask("SENTINEL FAILOVER main"), Ok());                                               // 6
  AwaitInEachView("port", scoria.port());
  ASSERT_TRUE(await_more_writes());
  ASSERT_TRUE(Eventually([&] { return Holds(redis, "role", "slave"); })) << "Sentinel has had its last word";
  redis.Kill();  // 7
  for (const int port : sentinel_ports_) ASSERT_EQ(SocketClient(port).Run("SENTINEL RESET main"), Integer(1));
  ASSERT_TRUE(await_more_writes());
  writer = {};

  EXPECT_EQ(&Primary(), &scoria);
  const auto client = scoria.Connect();
  for (int64_t i = 0; i < acknowledged; ++i) {
    ASSERT_EQ(client->Run({"SISMEMBER", "written", std::to_string(i)}), Integer(1)) << i;
  }
}

}  // namespace
}  // namespace scoria
