// A cluster is filled from a Redis Cluster, or from its own backups.
#include <fmt/core.h>

#include <filesystem>

#include "base/clock.h"
#include "storage/backup/instant.h"
#include "tests/cluster/test_cluster.h"

namespace scoria {
namespace {

using testing::HasSubstr;

void SetKeys(const Node& first, int from, int to) {
  RoutingClient client(first);
  for (int i = from; i < to; ++i) ASSERT_EQ(client.Run({"SET", std::to_string(i), std::to_string(i)}), Ok());
}

std::string AdminSays(int exit_code, Words words) {
  words.insert(words.begin(), ProgramPath("scoria-admin"));
  Process admin(words);
  EXPECT_EQ(admin.Wait(), exit_code) << admin.output();
  return admin.output();
}

TEST(ClusterIn, FollowsARedisClusterAndTakesOver) {
  if (NewestRedis().empty()) GTEST_SKIP() << "SCORIA_TEST_REDIS names no redis-server";
  std::deque<Node> redis;
  const std::string bus_ports[] = {std::to_string(UnusedPort()), std::to_string(UnusedPort())};
  for (const std::string& bus : bus_ports) {
    redis.emplace_back(Redis(NewestRedis(), "--cluster-enabled yes --cluster-port " + bus));
    for (const char* user : {"node0", "node1", "node2", "node3"})
      redis.back().Run({"ACL", "SETUSER", user, "on", ">pw", "+@all"});
  }
  redis[0].Run("CLUSTER ADDSLOTSRANGE 0 999 9000 16383");
  redis[1].Run("CLUSTER ADDSLOTSRANGE 1000 8999");
  redis[0].Run({"CLUSTER", "MEET", "127.0.0.1", redis[1].port(), bus_ports[1]});
  for (Node& node : redis)
    ASSERT_TRUE(Eventually([&] { return node.Run("CLUSTER INFO").text.starts_with("cluster_state:ok"); }));
  SetKeys(redis[0], 0, 200);

  TestCluster cluster(4);
  const std::string source = "127.0.0.1:" + redis[0].port();
  cluster.Create(fmt::format("--term-ms {} --replicas 1 --follow {} #0 #1 #2 #3", TestCluster::kLongTermMs, source));
  SetKeys(redis[0], 200, 400);
  EXPECT_THAT(AdminSays(0, {"preflight", "--source", source}), testing::ContainsRegex("The shard at .*The shard at "));
  const Words compare = {"compare", "--source", source, "--target", cluster.Name(3), "--patience"};
  const auto with = [](Words words, const char* last) { return words.emplace_back(last), words; };
  EXPECT_THAT(AdminSays(0, with(compare, "300")), HasSubstr("Compared 400 keys"));
  EXPECT_THAT(RoutingClient(cluster[0]).Run({"DEL", "7"}).text, HasSubstr("READONLY"));
  cluster.Admin(0, "promote");
  SetKeys(cluster[0], 400, 401);
  EXPECT_THAT(AdminSays(3, with(compare, "0")), HasSubstr("\"400\" in database 0 is only in the target"));
  cluster.ExpectAllSound();
}

TEST(ClusterIn, StatusFailsUntilEveryShardFollowsItsRedis) {
  if (NewestRedis().empty()) GTEST_SKIP() << "SCORIA_TEST_REDIS names no redis-server";
  Node redis(Redis(NewestRedis(), fmt::format("--cluster-enabled yes --cluster-port {}", UnusedPort())));
  ASSERT_EQ(redis.Run("CONFIG SET repl-diskless-sync yes repl-diskless-sync-delay 600"), Ok());
  ASSERT_EQ(redis.Run("ACL SETUSER node0 on >pw +@all"), Ok());
  ASSERT_EQ(redis.Run("CLUSTER ADDSLOTSRANGE 0 16383"), Ok());
  ASSERT_TRUE(Eventually([&] { return redis.Run("CLUSTER INFO").text.starts_with("cluster_state:ok"); }));

  TestCluster cluster(1);
  cluster.Create(fmt::format("--term-ms {} --follow 127.0.0.1:{} #0", TestCluster::kLongTermMs, redis.port()));
  EXPECT_THAT(cluster.Admin(3, "status"), HasSubstr("Not every shard is following its Redis."));
  redis.Run("CONFIG SET repl-diskless-sync-delay 0");
  cluster.AwaitHealth();
}

TEST(ClusterIn, IsRestoredToATimeFromEachShardsBackups) {
  const TempDirectory backups;
  TestCluster cluster(
      2, fmt::format("--backup-dir {} --backup-archive-hours 1 --backup-archive-max-lag 2", backups.path()));
  cluster.Create("#0");
  cluster.Admin(0, "add #1");
  SetKeys(cluster[0], 0, 100);
  for (const size_t i : {0, 1}) ASSERT_TRUE(Eventually([&] { return cluster[i].Info("backup_last_status") == "ok"; }));
  cluster.Admin(0, "rebalance");
  SetKeys(cluster[0], 100, 200);
  const int64_t instant_us = Clock::System().NowUs();
  for (const size_t i : {0, 1}) {
    cluster[i].Run("FLUSHALL");
    ASSERT_TRUE(
        Eventually([&] { return std::stoll(cluster[i].Info("backup_archive_time")) > instant_us / 1'000'000; }));
  }

  TestCluster restored(2);
  for (const ClusterMap map = cluster.Map(); const Shard& shard : map.shards) {
    Node& node = restored[cluster.IndexOf(shard.primary())];
    node.Kill();
    std::filesystem::remove_all(node.directory().path());
    AdminSays(0, {"restore", "--from", backups / ("shard-" + shard.id.substr(0, 8)), "--dir", node.directory().path(),
                  "--until", FormatInstant(instant_us)});
    node.Restart();
  }
  EXPECT_THAT(restored.Admin(1, "create #0"), HasSubstr("no server has the data of the slots"));
  restored.Create("#1 #0");
  RoutingClient client(restored[0]);
  for (int i = 0; i < 200; ++i) ASSERT_EQ(client.Run({"GET", std::to_string(i)}), Bulk(std::to_string(i)));
  restored.ExpectAllSound();
}

}  // namespace
}  // namespace scoria
