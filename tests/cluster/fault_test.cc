// Clients write to every node while one thing after another goes wrong, and slots move there and back.
// SCORIA_CLUSTER_SEEDS sets how many seeds run, and SCORIA_TEST_SEED the first.
#include <fmt/core.h>

#include <csignal>
#include <list>

#include "base/clock.h"
#include "server/topology/etcd.h"
#include "tests/cluster/test_cluster.h"

namespace scoria {
namespace {

using namespace std::chrono_literals;

const Words kLists = {"a", "b", "c", "d"};

struct Acknowledgement {
  std::string list;
  std::string value;
  int64_t place;  // In the list, from 1.
  std::string shard;
  uint64_t epoch;
  int64_t sent_us;
  int64_t answered_us;
  bool is_confirmed = false;  // By WAIT.
};

// Writes to one node, whatever it says of who serves what, so that a primary that has been replaced is tried too.
void Pester(int port, std::vector<Acknowledgement>& seen, const std::stop_token& stop) {
  std::unique_ptr<SocketClient> client;
  for (int count = 0; !stop.stop_requested(); ++count, std::this_thread::sleep_for(5ms)) {
    try {
      if (!client) client = std::make_unique<SocketClient>(port);
      const std::string& list = kLists[count % kLists.size()];
      const std::string value = fmt::format("{}:{}", port, count);
      const int64_t sent_us = SteadyUs();
      for (const Words& command :
           {Words{"MULTI"}, {"RPUSH", list, value}, {"CLUSTER", "MYSHARDID"}, {"CLUSTER", "INFO"}})
        client->Run(command);
      const Value reply = client->Run("EXEC");
      if (reply.elements.size() != 3) continue;
      seen.push_back({list, value, reply.elements[0].integer, reply.elements[1].text,
                      std::stoul(InfoField(reply.elements[2], "cluster_my_epoch")), sent_us, SteadyUs()});
      seen.back().is_confirmed = client->Run("WAIT 1 50") == Integer(1);
    } catch (const std::exception&) {
      client.reset();
    }
  }
}

// One failure, which lasts for up to two terms.
void Strike(TestCluster& cluster, Generator& random) {
  const size_t victim = random.Below(cluster.size());
  const auto wait = [&] { std::this_thread::sleep_for(std::chrono::milliseconds(random.Below(3000))); };
  const auto freeze = [&](Process& process) { process.Signal(SIGSTOP), wait(), process.Signal(SIGCONT); };
  switch (random.Below(6)) {
    case 0: return cluster[victim].Kill(), wait(), cluster[victim].Restart();
    case 1: return freeze(cluster[victim].process());
    case 2: return cluster.CutOff(victim, true), wait(), cluster.CutOff(victim, false);
    case 3: return cluster.etcd().Kill(), wait(), cluster.etcd().Start();
    case 4: return freeze(cluster.etcd().process());
    default: Process(cluster.AdminCommand(fmt::format("failover #{}", victim))).Wait();
  }
}

// Puts a move of half of a shard's slots on the map, as `rebalance` would, if there is none.
void StartMove(TestCluster& cluster, Generator& random) {
  EtcdMap etcd({.urls = {cluster.etcd().url()}}, 60s);
  MapAtRevision next = etcd.Read();
  const size_t from = random.Below(2);
  SlotMove move{.id = std::to_string(++next.map.version),
                .from = next.map.shards[from].id,
                .to = next.map.shards[1 - from].id,
                .bytes_per_second = 200'000 + random.Below(2'000'000)};
  for (Slot slot = random.Below(2) * kSlots / 4, end = slot + 3 * kSlots / 4; slot < end; ++slot)
    move.slots[slot] = next.map.shards[from].slots[slot];
  if (!next.map.moves.empty() || move.slots.none()) return;
  next.map.moves.push_back(move);
  etcd.Swap(next);
}

void ExpectOnePrimaryAtATime(const std::vector<Acknowledgement>& seen) {
  std::map<std::pair<std::string, uint64_t>, int64_t> first_answered_us;
  for (const Acknowledgement& write : seen) {
    int64_t& first_us = first_answered_us.try_emplace({write.shard, write.epoch}, INT64_MAX).first->second;
    first_us = std::min(first_us, write.answered_us);
  }
  for (const Acknowledgement& write : seen) {
    const auto next = first_answered_us.upper_bound({write.shard, write.epoch});
    if (next == first_answered_us.end() || next->first.first != write.shard) continue;
    ASSERT_LT(write.sent_us, next->second) << write.value;
  }
}

void RunSeed(uint64_t seed, TestCluster& cluster) {
  Generator random(seed, {});
  cluster.Create(fmt::format("--term-ms {} --replicas 1 #0 #1 #2 #3", TestCluster::kShortTermMs));
  constexpr int kBallast = 100;
  for (int i = 0; i < kBallast; ++i) {
    const std::string key = std::to_string(i);
    ASSERT_TRUE(Eventually([&] {
      Node& primary = cluster[cluster.PrimaryOf(key)];
      return primary.Run({"SET", key, std::string(10'000, 'x')}) == Ok() && primary.Run("WAIT 1 1000") == Integer(1);
    }));
  }
  std::vector<std::vector<Acknowledgement>> seen_by(cluster.size());
  {
    std::list<std::jthread> clients;
    for (size_t i = 0; i < cluster.size(); ++i) {
      clients.emplace_back(
          [&, i, port = std::stoi(cluster[i].port())](const std::stop_token& stop) { Pester(port, seen_by[i], stop); });
    }
    for (int round = 0; round < 4; ++round) {
      StartMove(cluster, random);
      std::this_thread::sleep_for(std::chrono::milliseconds(random.Below(800)));
      Strike(cluster, random);
      cluster.AwaitHealth();
    }
    ASSERT_TRUE(Eventually([&] { return cluster.Map().moves.empty(); }));
  }

  std::vector<Acknowledgement> seen;
  for (const auto& some : seen_by) seen.insert(seen.end(), some.begin(), some.end());
  EXPECT_GT(std::ranges::count_if(seen, &Acknowledgement::is_confirmed), 0);
  ExpectOnePrimaryAtATime(seen);
  const auto read = [&](const Words& command) {
    Value reply;
    EXPECT_TRUE(Eventually(
        [&] { return (reply = cluster[cluster.PrimaryOf(command[1])].Run(command)).kind != Value::Kind::kError; }));
    return reply;
  };
  std::map<std::string, Value> lists;
  for (const std::string& list : kLists) lists[list] = read({"LRANGE", list, "0", "-1"});
  const ClusterMap map = cluster.Map();
  for (const Acknowledgement& write : seen) {
    // Only a failover can lose a write, and only one that WAIT has not confirmed.
    if (!write.is_confirmed && write.epoch != map.FindShard(write.shard)->epoch) continue;
    const std::vector<Value>& list = lists[write.list].elements;
    ASSERT_TRUE(write.place <= std::ssize(list) && list[write.place - 1].text == write.value) << write.value;
  }
  for (int i = 0; i < kBallast; ++i) ASSERT_EQ(read({"STRLEN", std::to_string(i)}), Integer(10'000));
  cluster.ExpectAllSound();
}

TEST(ClusterFaults, NoSlotHasTwoPrimariesAndNoConfirmedWriteIsLost) {
  const uint64_t first = NumberFromEnvironment("SCORIA_TEST_SEED", 1);
  for (uint64_t seed = first; seed < first + NumberFromEnvironment("SCORIA_CLUSTER_SEEDS", 3) && !HasFailure();
       ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    TestCluster cluster(4);
    EXPECT_NO_THROW(RunSeed(seed, cluster));
    if (HasFailure()) std::cerr << cluster.Logs();
  }
}

}  // namespace
}  // namespace scoria
