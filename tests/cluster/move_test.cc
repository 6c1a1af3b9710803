#include <fmt/core.h>

#include <csignal>
#include <filesystem>

#include "server/topology/node_state.h"
#include "storage/shard/ownership.h"
#include "storage/shard/slot_transfer.h"
#include "tests/cluster/test_cluster.h"
#include "tests/replication/every_write.h"
#include "tests/support/check_store.h"
#include "tests/support/command_test.h"

namespace scoria {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

// Two stores in this process, with the steps of a move made by hand between random writes.
TEST(SlotTransfer, CarriesEveryTypeWhileItIsWritten) {
  for (uint64_t seed = 1; seed <= NumberFromEnvironment("SCORIA_CLUSTER_SEEDS", 2); ++seed) {
    FakeClock clock;
    TestServer source(
        clock,
        "--hash-max-listpack-entries 4 --set-max-listpack-entries 4 --zset-max-listpack-entries 4 --databases 1");
    TestServer target(clock, "--databases 1");
    LocalClient client(*source);
    const Limits limits;
    const auto transact = [&](absl::FunctionRef<void(Transaction&)> body) {
      Transaction gate(target->store(), limits, Thread::kWorker);
      gate.Begin(LockSet::Gate());
      body(gate);
      gate.Commit();
    };
    client.Run("ACL SETUSER default -flushdb -flushall -function|load");
    Generator generator(seed, VocabularyOfEveryWrite());
    std::vector<std::string_view> patterns = EveryWrite();
    patterns.insert(patterns.end(), {"(BF.ADD bloom|CF.ADD cuckoo|JSON.ARRAPPEND document .a) (1|2|3|4|5)",
                                     "(HSET big (1|50|99) v|HDEL big (2|60|98))"});
    const auto write = [&](int commands) {
      for (int i = 0; i < commands; ++i) {  // In a MULTI, nothing blocks.
        for (const Words& words :
             {Words{"MULTI"}, generator.Expand(patterns[generator.Below(patterns.size())]), {"EXEC"}})
          client.Run(words);
      }
    };
    client.Run({"JSON.SET", "document", "$", fmt::format(R"({{"a": [], "b": "{}"}})", std::string(20'000, 'x'))});
    client.Run(
        {"EVAL",
         "for i = 1, 99 do redis.call('HSET', 'big', i, ('x'):rep(8000)) redis.call('SET', i, ('y'):rep(8000)) end",
         "0"});
    write(400);

    transact([](Transaction& gate) { gate.SetSlots({.owned = {}, .has_strays = true}); });
    KeyCounts counts;
    SlotSender sender(source->store(), AllSlots(), limits.memory, [&](std::string_view batch) {
      transact([&](Transaction& txn) { ApplySlotBatch(txn, AllSlots(), batch), counts += txn.stray_counts(); });
    });
    for (int round = 0; sender.SendMore() || round < 10; ++round) {
      write(30);
      sender.SendChanges();
      if (round != 1) continue;
      ASSERT_THAT(CheckStore(target->store()), IsEmpty());
    }
    // Changes that no watcher or subscriber is told of.
    for (const char* line :
         {"XGROUP CREATE jobs g 0 MKSTREAM", "XADD jobs 1 a b", "XADD jobs 2 a b",
          "XREADGROUP GROUP g c STREAMS jobs >", "XACK jobs g 1", "XGROUP CREATECONSUMER jobs g d"}) {
      client.Run(line);
      sender.SendChanges();
    }
    LocalClient reader(*target);
    EXPECT_EQ(reader.Run("DBSIZE"), Integer(0));
    EXPECT_EQ(reader.Run("KEYS *"), Array({}));

    transact([&](Transaction& gate) {
      gate.SetSlots({.owned = {}, .has_strays = true, .pending = {{"", AllSlots(), gate.keyspace(0), counts}}});
    });
    transact([](Transaction& gate) { OwnSlots(gate, AllSlots()); });
    EXPECT_THAT(CheckStore(target->store()), IsEmpty());
    auto arrived = ContentsOf(reader);
    for (const auto& [key, value] : ContentsOf(client)) EXPECT_EQ(arrived[key], value) << key << " of seed " << seed;
    for (const char* line :
         {"DBSIZE", "JSON.GET document", "BF.MEXISTS bloom 1 2 3 4 5", "CF.MEXISTS cuckoo 1 2 3 4 5"})
      EXPECT_EQ(reader.Run(line), client.Run(line));
  }
}

class Moves : public testing::Test {
 protected:
  static constexpr int kKeys = 2000;

  // The first shard has every slot, and the second none.
  void SetUp() override {
    cluster_.Create(fmt::format("--term-ms {} --replicas 1 #0 #1", TestCluster::kLongTermMs));
    cluster_.Admin(0, "add #2");
    cluster_.Admin(0, "add #3 --replica-of #2");
    ASSERT_EQ(cluster_[0].Run({"EVAL", "for i = 1, ARGV[1] do redis.call('SET', i, ('x'):rep(2000), 'EX', 9000) end",
                               "0", std::to_string(kKeys)}),
              Nil());
  }

  int64_t KeysOn(size_t node) { return cluster_[node].Run("DBSIZE").integer; }

  void TearDown() override {
    RoutingClient client(cluster_[cluster_.PrimaryOf("1")]);
    for (int i = 1; i <= kKeys; ++i) ASSERT_EQ(client.Run({"STRLEN", std::to_string(i)}), Integer(2000)) << i;
    if (HasFailure()) std::cerr << cluster_.Logs();
    cluster_.ExpectAllSound();
  }

  TestCluster cluster_{4, "--maxmemory 32mb"};
};

TEST_F(Moves, GoThereAndBackUnderAWriterAndTellWhoeverWaits) {
  const auto blocked = cluster_[0].Connect();
  const auto listener = cluster_[0].Connect();
  blocked->Send("BLPOP a 0");
  listener->Run("SSUBSCRIBE a");
  cluster_[2].Run({"FUNCTION", "LOAD", "#!lua name=own\nredis.register_function('g', function() return 8 end)"});
  cluster_[0].Run({"FUNCTION", "LOAD", "#!lua name=l\nredis.register_function('f', function() return 7 end)"});
  std::jthread writer([client = std::make_shared<RoutingClient>(cluster_[0])](const std::stop_token& stop) {
    for (int64_t count = 1; !stop.stop_requested(); ++count) {
      for (const char* key : {"{a}n", "{b}n"}) ASSERT_EQ(client->Run({"HINCRBY", key, "f", "1"}), Integer(count));
    }
  });
  cluster_.Admin(0, "rebalance");
  EXPECT_NEAR(KeysOn(2), kKeys * 0.5, kKeys * 0.05);
  EXPECT_EQ(blocked->Receive(), Err("MOVED 15495 " + cluster_.Name(2)));
  EXPECT_EQ(listener->Receive(), Array({Bulk("sunsubscribe"), Bulk("a"), Integer(0)}));
  EXPECT_EQ(cluster_[2].Run("FCALL f 0"), Integer(7));
  EXPECT_EQ(cluster_[2].Run("FCALL g 0"), Integer(8));
  EXPECT_THAT(cluster_.Admin(0, "rebalance"), testing::Not(HasSubstr("Moving")));
  EXPECT_EQ(KeysOn(0) + KeysOn(2), kKeys + 2);
  EXPECT_EQ(cluster_[0].Run("KEYS *").elements.size(), KeysOn(0));
  cluster_.Admin(0, "remove #2");
  writer = {};
  EXPECT_EQ(KeysOn(0), kKeys + 2);
  EXPECT_EQ(KeysOn(2) + KeysOn(3), 0);
  EXPECT_EQ(cluster_.Map().shards.size(), 1);
}

TEST_F(Moves, AndFailoversDoNotDisturbRealClients) {
  if (!std::filesystem::exists(SourcePath("examples/node_modules"))) GTEST_SKIP() << "run npm ci in examples/";
  Process node({"node", SourcePath("examples/cluster.js"), cluster_[0].port()});
  Process python({"/usr/bin/python3", SourcePath("examples/cluster.py"), cluster_[0].port()});
  for (const char* line : {"rebalance", "failover #0", "failover #2", "status"}) {
    RoutingClient client(cluster_[0]);
    for (const char* key : {"{a}ioredis", "{b}node-redis", "{d}redis-py", "{a}:work:id", "{b}:work:id"}) {
      const Value before = client.Run({"GET", key});
      ASSERT_TRUE(Eventually([&] {
        return client.Run({"GET", key}) != before || !node.running() || !python.running();
      }));
    }
    cluster_.AwaitHealth();
    cluster_.Admin(0, line);
  }
  for (Process* const program : {&node, &python}) {
    program->Signal(SIGTERM);
    ASSERT_TRUE(Eventually([&] { return !program->running(); })) << program->output();
    EXPECT_EQ(program->Wait(), 0) << program->output();
  }
  Process benchmark(
      {"redis-benchmark", "--cluster", "-p", cluster_[1].port(), "-n", "200", "-c", "4", "-t", "get,lpush", "-q"});
  EXPECT_EQ(benchmark.Wait(), 0) << benchmark.output();
  Process cli({"redis-cli", "-c", "-p", cluster_[0].port()}, "SET a 1\nSET b 2\nGET a\n");
  cli.Wait();
  EXPECT_THAT(cli.output(), testing::EndsWith("\n1\n"));
}

TEST_F(Moves, CarryAKeyLargerThanMemoryThatIsBeingWritten) {
  RoutingClient client(cluster_[0]);
  Generator random(1, {});
  std::string value(100'000, '\0');
  for (char& byte : value) byte = static_cast<char>(random.Below(256));
  for (int i = 0; i < 400; ++i) ASSERT_EQ(client.Run({"HSET", "big", std::to_string(i), value}), Integer(1));
  Process admin(cluster_.AdminCommand("remove #0"));
  int64_t writes = 0;
  for (; admin.running() || writes < 400; ++writes) {
    ASSERT_EQ(client.Run({"HSET", "big", std::to_string(writes % 400), std::to_string(writes)}), Integer(0));
    std::this_thread::sleep_for(std::chrono::milliseconds(admin.running() ? 10 : 0));
  }
  ASSERT_EQ(admin.Wait(), 0) << admin.output();
  for (int64_t i = writes - 400; i < writes; ++i) {
    ASSERT_EQ(cluster_[2].Run({"HGET", "big", std::to_string(i % 400)}), Bulk(std::to_string(i)));
  }
}

TEST_F(Moves, LeaveNothingBehindWhoeverIsKilled) {
  for (const size_t victim : {0, 2}) {
    Process admin(cluster_.AdminCommand("rebalance --max-rate 20kb"));
    ASSERT_TRUE(
        Eventually([&] { return NodeStatus::Decode(cluster_[2].Run("REPLCONF CLUSTER STATUS 0").text).has_strays; }));
    EXPECT_EQ(KeysOn(2), 0);
    admin.Signal(SIGKILL);
    cluster_[victim].Kill();
    Process check({ProgramPath("scoria-admin"), "check", "--dir", cluster_[victim].directory().path()});
    EXPECT_EQ(check.Wait(), 0) << check.output();
    cluster_[victim].Restart();
    ASSERT_TRUE(Eventually([&] { return cluster_.Map().moves.empty(); }));
    ASSERT_TRUE(
        Eventually([&] { return !NodeStatus::Decode(cluster_[2].Run("REPLCONF CLUSTER STATUS 0").text).has_strays; }));
    cluster_.AwaitHealth();
    EXPECT_EQ(KeysOn(0), kKeys);
  }
  cluster_.Admin(0, "rebalance");
  EXPECT_EQ(KeysOn(0) + KeysOn(2), kKeys);
}

}  // namespace
}  // namespace scoria
