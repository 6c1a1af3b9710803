#include <fmt/core.h>

#include <csignal>
#include <filesystem>

#include "server/topology/etcd.h"
#include "server/topology/node_state.h"
#include "tests/cluster/test_cluster.h"

namespace scoria {
namespace {

namespace fs = std::filesystem;

using namespace std::chrono_literals;

// One shard: a primary and two replicas. On a busy machine it may have failed over already, so tests ask who is which.
class OneShard : public testing::Test {
 protected:
  void Create(const char* term_ms) {
    cluster_.Create(fmt::format("--term-ms {} --replicas 2 #0 #1 #2", term_ms));
    ASSERT_TRUE(
        Eventually([&] { return Primary().Run("SET k kept") == Ok() && Primary().Run("WAIT 2 1000") == Integer(2); }));
  }

  size_t primary() const { return cluster_.PrimaryOf("k"); }
  Node& Primary() { return cluster_[primary()]; }

  void ExpectSuccessorOf(size_t old) {
    EXPECT_TRUE(Eventually([&] { return primary() != old && Primary().Run("SET other v") == Ok(); }));
  }

  void TearDown() override {
    cluster_.AwaitHealth();
    for (size_t i = 0; i < cluster_.size(); ++i) {
      EXPECT_TRUE(
          Eventually([&] { return cluster_[i].Run("READONLY") == Ok() && cluster_[i].Run("GET k") == Bulk("kept"); }));
    }
    if (HasFailure()) std::cerr << cluster_.Logs();
    cluster_.ExpectAllSound();
  }

  TestCluster cluster_{3};
};

TEST_F(OneShard, ADeadPrimaryIsReplacedAndComesBackAsAReplica) {
  Create(TestCluster::kShortTermMs);
  const size_t old = primary();
  cluster_[old].Kill();
  ExpectSuccessorOf(old);
  cluster_[old].Restart();
  EXPECT_TRUE(Eventually([&] { return cluster_[old].Info("role") == "slave"; }));
}

TEST_F(OneShard, ACutOffPrimaryHasStoppedBeforeItsSuccessorStarts) {
  Create(TestCluster::kShortTermMs);
  const size_t old = primary();
  cluster_.CutOff(old, true);
  ExpectSuccessorOf(old);
  for (const char* command : {"SET k lost", "GET k", "FLUSHALL"}) {
    EXPECT_EQ(cluster_[old].Run(command), Err("CLUSTERDOWN The cluster is down"));
  }
  cluster_.CutOff(old, false);
}

TEST_F(OneShard, AWriteThatOutlastsTheLeaseIsNotAcknowledged) {
  Create(TestCluster::kShortTermMs);
  const size_t old = primary();
  const auto client = cluster_[old].Connect();
  client->Send(
      {"EVAL", "redis.call('SET', 'k', 'lost') local t = os.clock() repeat until os.clock() > t + 0.5", "1", "k"});
  cluster_[old].process().Signal(SIGSTOP);
  ExpectSuccessorOf(old);
  cluster_[old].process().Signal(SIGCONT);
  const std::optional<Value> reply = client->TryReceive();
  EXPECT_TRUE(!reply || reply->kind == Value::Kind::kError) << ToString(*reply);
}

TEST_F(OneShard, ItServesWhileEtcdIsDownAndEvenRestarts) {
  Create("5000");
  Node& node = Primary();
  cluster_.etcd().Kill();
  node.Kill();
  node.Restart();
  EXPECT_TRUE(Eventually([&] { return node.Run("SET other v") == Ok(); }));
  std::this_thread::sleep_for(5500ms);  // More than a term.
  EXPECT_TRUE(Eventually([&] { return node.Run("SET other v") == Ok(); }));

  cluster_.etcd().Wipe();
  EXPECT_TRUE(Eventually([&] {
    return NodeStatus::Decode(node.Run("REPLCONF CLUSTER STATUS 0").text).problem.find("recover") != std::string::npos;
  }));
  EXPECT_EQ(node.Run("GET k"), Bulk("kept"));
  Process(cluster_.AdminCommand("recover #1")).Wait();
}

TEST_F(OneShard, APrimaryThatReturnsWithAnEmptyDiskWipesNobody) {
  Create(TestCluster::kShortTermMs);
  Node& node = Primary();
  node.Kill();
  fs::remove_all(node.directory().path());
  node.Restart();
}

TEST_F(OneShard, APrimaryThatReturnsWithAnOlderDiskMakesWay) {
  Create(TestCluster::kLongTermMs);
  Node& node = Primary();
  const TempDirectory older;
  node.Run("SET k older");
  node.Kill();
  fs::copy(node.directory().path(), older.path(), fs::copy_options::recursive);
  node.Restart();
  ASSERT_TRUE(Eventually([&] { return node.Run("SET k kept") == Ok(); }));
  ASSERT_EQ(node.Run("WAIT 2 0"), Integer(2));
  node.Kill();
  fs::remove_all(node.directory().path());
  fs::copy(older.path(), node.directory().path(), fs::copy_options::recursive);
  node.Restart();
  EXPECT_NE(node.Run("GET k"), Bulk("older"));
  ExpectSuccessorOf(0);
}

TEST(LoneShard, ANewMapIsSeenEvenIfARestoredEtcdGivesItAnOldRevision) {
  TestCluster cluster(1);
  cluster.Create(fmt::format("--term-ms {} #0", TestCluster::kShortTermMs));
  const auto status = [&] { return NodeStatus::Decode(cluster[0].Run("REPLCONF CLUSTER STATUS 0").text); };
  const auto connect = [&] { return EtcdMap({.urls = {cluster.etcd().url()}}, 60s); };
  const MapAtRevision before = connect().Read();
  ASSERT_TRUE(Eventually([&] { return status().version == before.map.version; }));
  cluster.CutOff(0, true);
  ASSERT_TRUE(Eventually([&] { return !status().problem.empty(); }));
  EXPECT_THAT(cluster.Admin(3, "status"), testing::HasSubstr("The cluster needs attention."));

  cluster.etcd().Wipe();
  MapAtRevision after{.map = before.map};
  ++after.map.version;
  while (after.revision < before.revision) after = connect().Swap(after).now;
  ASSERT_EQ(after.revision, before.revision);
  cluster.CutOff(0, false);
  EXPECT_TRUE(Eventually([&] { return status().version == after.map.version; })) << cluster.Logs();
}

TEST(LoneShard, AnOlderDiskWithAnOlderMapWipesNoReplica) {
  TestCluster cluster(2);
  cluster.Create(fmt::format("--term-ms {} #0", TestCluster::kLongTermMs));
  const TempDirectory older;
  cluster[0].Kill();
  fs::copy(cluster[0].directory().path(), older.path(), fs::copy_options::recursive);
  cluster[0].Restart();
  cluster.Admin(0, "add #1 --replica-of #0");
  ASSERT_EQ(cluster[0].Run("SET k kept"), Ok());
  ASSERT_EQ(cluster[0].Run("WAIT 1 0"), Integer(1));
  cluster[0].Kill();
  fs::remove_all(cluster[0].directory().path());
  fs::copy(older.path(), cluster[0].directory().path(), fs::copy_options::recursive);
  cluster[0].Restart();
  EXPECT_TRUE(Eventually([&] { return cluster[1].Run("GET k") == Bulk("kept"); })) << cluster.Logs();
}

// A copy of the running primary's directory stands for what a power cut leaves.
TEST(LoneShard, APrimaryMakesWayForAReplicaThatIsAheadThoughOutOfSync) {
  TestCluster cluster(2);
  cluster.Create(fmt::format("--term-ms {} --replicas 1 #0 #1", TestCluster::kLongTermMs));
  const TempDirectory older;
  cluster[0].process().Signal(SIGSTOP);
  fs::copy(cluster[0].directory().path(), older.path(), fs::copy_options::recursive);
  cluster[0].process().Signal(SIGCONT);
  ASSERT_EQ(cluster[0].Run("SET k kept"), Ok());
  ASSERT_EQ(cluster[0].Run("WAIT 1 0"), Integer(1));
  cluster[0].Kill();
  EtcdMap etcd({.urls = {cluster.etcd().url()}}, 60s);
  MapAtRevision next = etcd.Read();
  next.map.shards[0].nodes[1].in_sync = false;
  ++next.map.version;
  ASSERT_TRUE(etcd.Swap(next).swapped);
  fs::remove_all(cluster[0].directory().path());
  fs::copy(older.path(), cluster[0].directory().path(), fs::copy_options::recursive);
  cluster[0].Restart();
  EXPECT_TRUE(Eventually([&] { return cluster[1].Run("GET k") == Bulk("kept"); })) << cluster.Logs();
}

TEST(LoneShard, AStrangerAtThePrimarysAddressIsNotFollowed) {
  TestCluster cluster(2);
  cluster.Create(fmt::format("--term-ms {} --replicas 1 #0 #1", TestCluster::kLongTermMs));
  ASSERT_EQ(cluster[0].Run("SET k kept"), Ok());
  ASSERT_EQ(cluster[0].Run("WAIT 1 0"), Integer(1));
  cluster[0].Kill();
  const TempDirectory files;
  const Process redis(Redis(
      DebiansRedis(files),
      fmt::format("--bind 127.0.0.1 --port {} --dir {} --user node1 on >pw +@all", cluster[0].port(), files.path())));
  EXPECT_TRUE(Eventually([&] { return cluster[1].Info("master_link_error") == "it is not a node of this shard"; }));
  EXPECT_EQ(cluster[1].Run("DBSIZE"), Integer(1));
}

TEST(LoneShard, ThatHasLostItsDiskIsReplacedFromABackup) {
  TestCluster cluster(3);
  cluster.Create("#0 #1");
  ASSERT_EQ(cluster[1].Run("SET a kept"), Ok());
  const TempDirectory backups;
  ASSERT_EQ(Process({ProgramPath("scoria-admin"), "backup", "-p", cluster[1].port(), "--to", backups.path()}).Wait(),
            0);
  EXPECT_THAT(cluster.Admin(1, "replace #1 #2"), testing::HasSubstr("is running"));
  cluster[1].Kill();
  EXPECT_THAT(cluster.Admin(1, "replace #1 #2"), testing::HasSubstr("--force"));
  const std::string directory = cluster[1].directory().path();
  fs::remove_all(directory);
  ASSERT_EQ(Process({ProgramPath("scoria-admin"), "restore", "--from", backups.path(), "--dir", directory}).Wait(), 0);
  cluster[1].Restart();
  cluster.Admin(0, "replace #1 #1");
  EXPECT_EQ(RoutingClient(cluster[0]).Run({"GET", "a"}), Bulk("kept"));
  cluster.ExpectAllSound();
}

TEST_F(OneShard, APlannedFailoverLosesNothingAndRedirectsWhoeverWaits) {
  Create(TestCluster::kLongTermMs);
  const auto blocked = Primary().Connect();
  blocked->Send("BLPOP queue 0");
  ASSERT_TRUE(Eventually([&] { return Primary().Info("blocked_clients") == "1"; }));
  const std::jthread writer([client = std::make_shared<RoutingClient>(Primary())](const std::stop_token& stop) {
    for (int64_t count = 1; !stop.stop_requested(); ++count) ASSERT_EQ(client->Run({"INCR", "n"}), Integer(count));
  });
  for (const size_t next : {1, 2, 0}) {
    cluster_.Admin(0, fmt::format("failover #{}", next));
    EXPECT_EQ(primary(), next);
    cluster_.AwaitHealth();
  }
  EXPECT_EQ(blocked->Receive(), Err(fmt::format("MOVED {} {}", SlotOf("queue"), cluster_.Name(1))));
}

}  // namespace
}  // namespace scoria
