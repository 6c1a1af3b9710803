#include <fmt/core.h>

#include <csignal>

#include "server/topology/node_state.h"
#include "storage/maintenance/check.h"
#include "storage/shard/ownership.h"
#include "storage/shard/slot_transfer.h"
#include "tests/cluster/test_cluster.h"
#include "tests/support/command_test.h"

namespace scoria {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

// Two stores in this process, with the steps of a move made by hand between random writes.
TEST(SlotTransfer, CarriesEveryTypeWhileItIsWritten) {
  for (uint64_t seed = 1; seed <= NumberFromEnvironment("SCORIA_CLUSTER_SEEDS", 4); ++seed) {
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
    client.Run("ACL SETUSER default -flushdb -brpop");
    Writer writer(seed);
    writer.Write(client, 600);
    client.Run(
        {"EVAL", "for i = 1, 3000 do redis.call('HSET', 'h', i, ('x'):rep(300)) redis.call('SET', i, i) end", "0"});
    client.Run("BF.MADD filter a b c");

    transact([](Transaction& gate) { gate.SetSlots({.owned = {}, .has_strays = true}); });
    KeyCounts counts;
    SlotSender sender(source->store(), AllSlots(), limits.memory, [&](std::string_view batch) {
      transact([&](Transaction& txn) { ApplySlotBatch(txn, AllSlots(), batch), counts += txn.stray_counts(); });
    });
    for (int round = 0; sender.SendMore() || round < 10; ++round) {
      writer.Write(client, 30);
      sender.SendChanges();
      if (round != 1) continue;
      ASSERT_THAT(CheckStore(target->store()), IsEmpty());
    }
    LocalClient reader(*target);
    EXPECT_EQ(reader.Run("DBSIZE"), Integer(0));
    EXPECT_EQ(reader.Run("KEYS *"), Array({}));

    transact([&](Transaction& gate) {
      gate.SetSlots({.owned = {}, .has_strays = true, .pending = {{"", AllSlots(), gate.keyspace(0), counts}}});
    });
    transact([](Transaction& gate) { OwnSlots(gate, AllSlots()); });
    EXPECT_THAT(CheckStore(target->store()), IsEmpty());
    EXPECT_EQ(ContentsOf(reader), ContentsOf(client)) << seed;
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
  cluster_[0].Run({"FUNCTION", "LOAD", "#!lua name=l\nredis.register_function('f', function() return 7 end)"});
  std::jthread writer([client = std::make_shared<RoutingClient>(cluster_[0])](const std::stop_token& stop) {
    for (int64_t count = 1; !stop.stop_requested(); ++count) {
      for (const char* key : {"{a}n", "{b}n"}) {
        Value reply;
        while ((reply = client->Run({"HINCRBY", key, "f", "1"})).text.starts_with("TRYAGAIN")) continue;
        ASSERT_EQ(reply, Integer(count));
      }
    }
  });
  cluster_.Admin(0, "rebalance");
  EXPECT_NEAR(KeysOn(2), kKeys / 2, kKeys / 20);
  EXPECT_EQ(blocked->Receive(), Err("MOVED 15495 " + cluster_.Name(2)));
  EXPECT_EQ(listener->Receive(), Array({Bulk("sunsubscribe"), Bulk("a"), Integer(0)}));
  EXPECT_EQ(cluster_[2].Run("FCALL f 0"), Integer(7));
  EXPECT_THAT(cluster_.Admin(0, "rebalance"), testing::Not(HasSubstr("Moving")));
  EXPECT_EQ(KeysOn(0) + KeysOn(2), kKeys + 2);
  EXPECT_EQ(cluster_[0].Run("KEYS *").elements.size(), KeysOn(0));
  cluster_.Admin(0, "remove #2");
  writer = {};
  EXPECT_EQ(KeysOn(0), kKeys + 2);
  EXPECT_EQ(KeysOn(2) + KeysOn(3), 0);
  EXPECT_EQ(cluster_.Map().shards.size(), 1);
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
    while (client.Run({"HSET", "big", std::to_string(writes % 400), std::to_string(writes)}).kind ==
           Value::Kind::kError)
      continue;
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
