// What a client sees of cluster mode, on one node and across several.
#include <fmt/core.h>

#include <boost/crc.hpp>
#include <numeric>

#include "server/config/setting.h"
#include "server/topology/balance.h"
#include "tests/cluster/test_cluster.h"
#include "tests/support/command_test.h"

namespace scoria {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

using ClusterOfOne = CommandTest;

TEST_F(ClusterOfOne, ServesAnExistingDirectoryAndKeepsItsId) {
  Run("MSET a 1 b 2");
  Run("MOVE b 3");
  EXPECT_THAT([&] { Reopen("--cluster-enabled yes"); }, ThrowsMessage<ConfigError>(HasSubstr("keys in database 3")));
  Reopen();
  Run("SELECT 3");
  Run("MOVE b 0");
  Reopen("--cluster-enabled yes --cluster-announce-ip 10.0.0.1 --cluster-announce-port 7000");
  const Value id = Run("CLUSTER MYID");
  EXPECT_EQ(Run("GET b"), Bulk("2"));
  EXPECT_EQ(Run("CLUSTER NODES"), Bulk(id.text + " 10.0.0.1:7000@7000 myself,master - 0 0 0 connected 0-16383\n"));
  EXPECT_THAT(Run("CLUSTER MEET 10.0.0.2 7000").text, HasSubstr("scoria-admin cluster create"));
  Reopen("--cluster-enabled yes --cluster-announce-hostname db.example --cluster-preferred-endpoint-type hostname");
  EXPECT_EQ(Run("CLUSTER MYID"), id);
  EXPECT_EQ(Run("CLUSTER SLOTS").elements.at(0).elements.at(2).elements.at(0), Bulk("db.example"));
}

TEST_F(ClusterOfOne, AnswersAsARedisClusterDoes) {
  if (NewestRedis().empty()) GTEST_SKIP() << "SCORIA_TEST_REDIS names no redis-server";
  const std::string announced = "--cluster-enabled yes --cluster-announce-ip 10.0.0.1 --cluster-announce-port 7000";
  Reopen(announced);
  Node redis(Redis(NewestRedis(), fmt::format("{} --cluster-port {}", announced, UnusedPort())));
  redis.Run("CLUSTER ADDSLOTSRANGE 0 16383");
  ASSERT_TRUE(Eventually([&] { return redis.Run("CLUSTER INFO").text.starts_with("cluster_state:ok"); }));
  const std::string body = "redis.call('SET', ARGV[1], 1) return redis.call('MGET', ARGV[2], ARGV[#ARGV])";
  Generator generator(
      1, {{"key", {"a", "b", "{a}1", "x{a}", "{a}{b}", "{}a", "{", "}{b}", "{{a}}", ""}},
          {"pattern", {"#", "*", "{a}*", "{b}*->f", "*{a}", "{a*}", "{}*", "a", "{a}"}},
          {"script",
           {body, "#!lua\n" + body, "#!lua flags=allow-cross-slot-keys\n" + body, "#!lua flags=no-cluster\n" + body}}});
  const Words patterns = {
      "(CLUSTER KEYSLOT $key|GET $key|SET $key 1|DEL {$key}|MSET {$key 2}|EXISTS $key $key|RENAME $key $key)",
      "(COPY $key $key [DB (0|1)]|MOVE $key 1|SWAPDB 0 (0|1)|SELECT (0|1|x)|REPLICAOF NO ONE|[CLUSTER] FAILOVER)",
      "(SORT {a}list [BY $pattern] [GET $pattern] [STORE $key]|SUNIONSTORE $key $key|SPUBLISH $key hello)",
      "(EVAL $script 0 $key $key [$key]|EVAL $script 1 $key $key $key|EVAL $script 2 $key $key $key $key)",
      "(CLUSTER COUNTKEYSINSLOT (15495|3300|-1|16384|x)|CLUSTER GETKEYSINSLOT (7|16384) (1|-1))",
      "(CLUSTER REPLICAS nobody|READONLY|READWRITE|ASKING|DBSIZE|SSUBSCRIBE a b)"};
  const auto compare = [&](const Words& command) {
    ASSERT_EQ(Run(command), redis.Run(command)) << testing::PrintToString(command);
  };
  for (int i = 0; i < 1500 && !HasFailure(); ++i) {
    compare(generator.Expand(patterns[generator.Below(patterns.size())]));
    if (i % 10 != 0) continue;
    compare({"MULTI"});
    for (int queued = 0; queued < 2; ++queued)
      compare(generator.Expand("(GET $key|MGET $key $key|SPUBLISH $key m|PING)"));
    compare({"EXEC"});
  }
  for (const char* view : {"CLUSTER SLOTS", "CLUSTER SHARDS"}) {
    std::string ours = ToString(Run(view));
    ours.replace(ours.find(Run("CLUSTER MYID").text), kClusterIdDigits, redis.Run("CLUSTER MYID").text);
    EXPECT_EQ(ours, ToString(redis.Run(view)));
  }
}

TEST(Cluster, SendsClientsToTheRightNode) {
  TestCluster cluster(4);
  EXPECT_EQ(cluster[0].Run("GET a"), Err("CLUSTERDOWN Hash slot not served"));
  cluster.Create(fmt::format("--term-ms {} --replicas 1 #0 #1 #2 #3", TestCluster::kLongTermMs));
  const Value moved = Err("MOVED 15495 " + cluster.Name(1));
  for (const size_t node : {0, 2, 3}) EXPECT_EQ(cluster[node].Run("SET a 1"), moved);
  EXPECT_EQ(cluster[1].Run("SET a 1"), Ok());
  EXPECT_EQ(cluster[1].Run("WAIT 1 0"), Integer(1));
  EXPECT_EQ(cluster[3].Run("GET a"), moved);
  cluster[3].Run("READONLY");
  EXPECT_EQ(cluster[3].Run("GET a"), Bulk("1"));
  EXPECT_EQ(cluster[3].Run("DEL a"), moved);
  EXPECT_THAT(cluster[0].Run({"EVAL", "return redis.call('GET', 'a')", "0"}).text, HasSubstr("non local key"));
  EXPECT_EQ(cluster[0].Run("SSUBSCRIBE a"), moved);
  Process check({"redis-cli", "--cluster", "check", cluster.Name(2)});
  EXPECT_EQ(check.Wait(), 0) << check.output();

  // Each subscriber gets each message once, in order, whichever node it was published on.
  std::vector<std::unique_ptr<SocketClient>> listeners;
  for (size_t i = 0; i < 4; ++i) listeners.emplace_back(cluster[i].Connect())->Run("SUBSCRIBE news");
  for (size_t i = 0; i < 4; ++i) {
    for (const char* message : {"first", "second"}) cluster[i].Run({"PUBLISH", "news", message});
    for (const auto& listener : listeners) {
      for (const char* message : {"first", "second"})
        EXPECT_EQ(listener->Receive(), BulkArray({"message", "news", message}));
    }
  }
  const auto at_replica = cluster[3].Connect();
  at_replica->Run("SSUBSCRIBE a");
  cluster[1].Run("SPUBLISH a hello");
  EXPECT_EQ(at_replica->Receive(), BulkArray({"smessage", "a", "hello"}));
}

TEST(Cluster, RefusesAServerThatWouldLoseDataByJoining) {
  TestCluster cluster(3);
  for (const size_t index : {0, 1}) {
    cluster[index].Kill();
    FakeClock clock;
    TestServer alone(clock, "--dir " + cluster[index].directory().path());
    LocalClient(*alone).Run("MSET a 1 b 2");
    alone.Close();
    cluster[index].Restart();
  }
  for (const char* line : {"create #0 #1", "create --replicas 1 #0 #1", "create #2 #1"}) {
    EXPECT_THAT(cluster.Admin(1, line), HasSubstr("holds 2 keys, which it would lose"));
  }
  cluster.Create("#0 #2");
  EXPECT_EQ(cluster[0].Run("GET a"), Bulk("1"));
  EXPECT_EQ(cluster[0].Run("GET b"), Bulk("2"));
  EXPECT_THAT(cluster.Admin(1, "add #1"), HasSubstr("would lose"));
  EXPECT_THAT(cluster.Admin(1, "add #2"), HasSubstr("in a cluster already"));
  cluster[0].Kill();
  FakeClock clock;
  EXPECT_THAT([&] { TestServer(clock, "--dir " + cluster[0].directory().path()); },
              ThrowsMessage<ConfigError>(HasSubstr("Set 'cluster-etcd'")));
}

TEST(Slots, HaveTheSameChecksumAsALibrarys) {
  Generator random(1, {});
  for (std::string key; key.size() < 300; key += static_cast<char>(random.Below(256) & ~1)) {  // A brace is odd.
    ASSERT_EQ(SlotOf(key), (boost::crc<16, 0x1021, 0, 0, false, false>(key.data(), key.size()) % kSlots));
  }
}

TEST(Balance, EvensOutBytesAndThenLeavesThemAlone) {
  Generator random(1, {});
  for (size_t shards = 2; shards < 12; ++shards) {
    std::vector<uint64_t> bytes(kSlots);
    for (Slot slot = 0; slot < kSlots; ++slot) bytes[slot] = random.Below(slot < 4000 ? 900'000 : 1000);
    ClusterMap map;
    for (size_t i = 0; i < shards; ++i)
      map.shards.push_back({.id = std::to_string(i), .slots = i == 0 ? AllSlots() : SlotSet()});
    const auto carry_out = [&](std::string_view leaving) {
      for (const SlotMove& move : PlanMoves(map, bytes, leaving)) {
        ASSERT_TRUE((move.slots & ~map.FindShard(move.from)->slots).none());
        map.FindShard(move.from)->slots &= ~move.slots;
        map.FindShard(move.to)->slots |= move.slots;
      }
    };
    carry_out("");
    const double share = std::accumulate(bytes.begin(), bytes.end(), 0.0) / static_cast<double>(shards);
    for (const Shard& shard : map.shards) {
      double held = 0;
      for (Slot slot = 0; slot < kSlots; ++slot) held += shard.slots[slot] ? static_cast<double>(bytes[slot]) : 0;
      EXPECT_NEAR(held, share, share / 50);
    }
    EXPECT_TRUE(PlanMoves(map, bytes).empty());
    carry_out("1");
    EXPECT_TRUE(map.FindShard("1")->slots.none());
  }
}

}  // namespace
}  // namespace scoria
