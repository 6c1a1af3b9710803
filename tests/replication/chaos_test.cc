// A primary and two replicas take random commands, and are killed, frozen, made to sync in full and made to change
// places. They must end with the same contents, and each directory must pass the check.
//
// SCORIA_CHAOS_SEEDS=n runs n seeds, and SCORIA_TEST_SEED=n starts from another. A seed chooses the events; their
// timing is the machine's.
#include <fmt/core.h>

#include <array>
#include <csignal>
#include <random>

#include "tests/replication/group.h"

namespace scoria {
namespace {

constexpr int kEvents = 12;

class Trial {
 public:
  explicit Trial(uint64_t seed) : random_(seed), writer_(seed) {
    for (size_t i = 1; i < nodes_.size(); ++i) nodes_[i].Follow(primary());
  }

  void Run() {
    for (int event = 0; event < kEvents && !testing::Test::HasFailure(); ++event) {
      Write();
      Node& replica = nodes_[(primary_ + 1 + random_() % 2) % nodes_.size()];
      switch (random_() % 7) {
        case 0: KillAndRestart(primary()); break;
        case 1: KillAndRestart(replica); break;
        case 2: Freeze(replica); break;
        case 3: Diverge(replica); break;
        case 4: FailOverTo(replica); break;
        case 5: replica.Run("CLIENT KILL TYPE master"); break;
        default: replica.Run("COMPACT");
      }
    }
    for (Node& node : nodes_) {
      if (&node != &primary()) ExpectCopy(node, primary());
    }
    primary().Run("SELECT 9");
    EXPECT_EQ(primary().Run("GET acknowledged"), Bulk(std::to_string(acknowledged_)));
    for (Node& node : nodes_) ExpectSound(node);
  }

 private:
  Node& primary() { return nodes_[primary_]; }

  // Scans are left running on every node, for the next event to meet. The count is in a database that is never flushed.
  void Write() {
    writer_.Write(primary().client(), 100);
    primary().Run("SELECT 9");
    ASSERT_EQ(primary().Run("INCR acknowledged"), Integer(++acknowledged_));
    primary().Run("SELECT 0");
    scanners_.clear();
    for (Node& node : nodes_) {
      SocketClient& scanner = *scanners_.emplace_back(node.Connect());
      for (int i = 0; i < 50; ++i) scanner.Send(i % 2 == 0 ? "SCAN 0 COUNT 100" : "HGETALL h");
    }
  }

  // None has a primary in its settings, so for a moment a replica is a primary, and starts an era of its own.
  void KillAndRestart(Node& node) {
    node.Kill();
    node.Restart();
    if (&node != &primary()) node.Follow(primary());
  }

  void Freeze(Node& replica) {
    replica.process().Signal(SIGSTOP);
    writer_.Write(primary().client(), 300);
    replica.process().Signal(SIGCONT);
  }

  void Diverge(Node& replica) {
    replica.Run("REPLICAOF NO ONE");
    writer_.Write(replica.client(), 50);
    replica.Follow(primary());
  }

  void FailOverTo(Node& successor) {
    const Words command = {"FAILOVER", "TO", "127.0.0.1", successor.port()};
    CatchUp(successor, primary());
    ASSERT_TRUE(Eventually([&] { return primary().Run(command) == Ok(); }));
    const bool freezes = random_() % 2 == 0;
    if (freezes) successor.process().Signal(SIGSTOP);
    primary().Run("DBSIZE");
    successor.process().Signal(SIGCONT);
    ASSERT_TRUE(Eventually([&] { return primary().Info("master_failover_state") == "no-failover"; }));
    ASSERT_EQ(primary().Info("role"), "slave") << primary().process().output();
    ASSERT_EQ(successor.Info("role"), "master");
    primary_ = &successor - nodes_.data();
    for (Node& node : nodes_) {
      if (&node != &successor) node.Run({"REPLICAOF", "127.0.0.1", successor.port()});
    }
  }

  static Node NewNode() { return Node(Scoria("--repl-backlog-size 256kb --io-threads 2")); }

  std::mt19937_64 random_;
  Writer writer_;
  std::array<Node, 3> nodes_ = {NewNode(), NewNode(), NewNode()};
  size_t primary_ = 0;
  int64_t acknowledged_ = 0;
  std::vector<std::unique_ptr<SocketClient>> scanners_;
};

TEST(Chaos, EndsInEqualContentsAndSoundDirectories) {
  const uint64_t first = NumberFromEnvironment("SCORIA_TEST_SEED", 0);
  for (uint64_t seed = first; seed < first + NumberFromEnvironment("SCORIA_CHAOS_SEEDS", 3) && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Trial(seed).Run();
  }
}

}  // namespace
}  // namespace scoria
