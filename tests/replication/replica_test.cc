// Scoria following Scoria.
#include <fmt/core.h>

#include <csignal>
#include <filesystem>

#include "tests/replication/group.h"

namespace scoria {
namespace {

namespace fs = std::filesystem;

using testing::HasSubstr;

const Value kReadOnly = Err("READONLY You can't write against a read only replica.");

class Replica : public testing::Test {
 protected:
  Replica() { CatchUp(replica_, primary_); }

  void Write(Node& node, int commands = 300) {
    writer_.Write(node.client(), commands);
    node.Run("SELECT 0");
  }

  Writer writer_{7};
  Node primary_{Scoria()};
  Node replica_{Scoria("--replicaof 127.0.0.1 " + primary_.port())};
};

TEST_F(Replica, AFullSyncReplacesItsDataAndKeepsItsClients) {
  Node other(Scoria());
  Write(other);
  Write(primary_, 1000);
  const auto watcher = other.Connect();
  watcher->Run("SET watched v");
  watcher->Run("WATCH watched");
  other.Follow(primary_);
  Write(primary_, 1000);
  ExpectCopy(other, primary_);
  watcher->Run("MULTI");
  EXPECT_EQ(watcher->Run("EXEC"), NilArray());
  EXPECT_EQ(other.Run("COMPACT"), Ok());
  ExpectCopy(other, primary_);
  ExpectSound(other);
}

TEST_F(Replica, IsSentFewBytesForASmallEditEvenOfARowThatItMustReadFromDisk) {
  for (int i = 0; i < 100; ++i) {
    primary_.Run({"HSET", "hash", fmt::format("a field with a name of some length {}", i), "1000000"});
    primary_.Run({"ZADD", "scores", std::to_string(i), fmt::format("member {}", i)});
  }
  primary_.Run({"EVAL", "for i = 1, 20000 do redis.call('PFADD', 'visitors', i) end", "0"});
  primary_.Run("SETBIT bits 32000 1");
  primary_.Run({"SET", "long", std::string(200'000, 'x')});
  CatchUp(replica_, primary_);
  replica_.Kill();
  replica_.Restart();
  for (const Words& edit : std::vector<Words>{{"HINCRBY", "hash", "a field with a name of some length 50", "9000000"},
                                              {"ZINCRBY", "scores", "70", "member 10"},
                                              {"PFADD", "visitors", "a", "b", "c", "d", "e", "f"},
                                              {"SETBIT", "bits", "777", "1"},
                                              {"SETRANGE", "long", "131070", "across"}}) {
    const int64_t offset = std::stoll(primary_.Info("master_repl_offset"));
    primary_.Run(edit);
    EXPECT_LT(std::stoll(primary_.Info("master_repl_offset")) - offset, 250) << edit[0];
  }
  ExpectCopy(replica_, primary_);
  EXPECT_EQ(primary_.Info("sync_full"), "1");
}

TEST_F(Replica, ResumesAfterEitherSideIsKilled) {
  for (Node* const victim : {&replica_, &primary_, &replica_}) {
    Write(primary_);
    victim->Kill();
    if (victim == &replica_) Write(primary_);
    victim->Restart();
    Write(primary_);
    ExpectCopy(replica_, primary_);
  }
  EXPECT_EQ(primary_.Info("sync_full"), "0");
  EXPECT_EQ(primary_.Info("sync_partial_ok"), "2");
  ExpectSound(replica_);
}

TEST_F(Replica, OthersFollowAPromotedOneAndTheOldPrimaryLosesWhatDiverged) {
  Node second(Scoria());
  second.Follow(primary_);
  Write(primary_);
  CatchUp(second, primary_);
  second.Run({"REPLICAOF", "127.0.0.1", std::to_string(UnusedPort())});
  Write(primary_);
  CatchUp(replica_, primary_);
  ASSERT_EQ(replica_.Run("REPLICAOF NO ONE"), Ok());
  primary_.Run("SET diverged v");
  Write(replica_);

  second.Follow(replica_);
  ExpectCopy(second, replica_);
  EXPECT_EQ(replica_.Info("sync_full"), "0");
  primary_.Follow(replica_);
  ASSERT_TRUE(Eventually([&] { return primary_.Run("EXISTS diverged") == Integer(0); }));
  ExpectCopy(primary_, replica_);
  EXPECT_EQ(replica_.Info("sync_full"), "1");
  ExpectSound(replica_);
}

TEST_F(Replica, APrimaryThatLostWritesDoesNotLetAReplicaKeepThem) {
  const TempDirectory saved;
  primary_.Run("SET kept v");
  primary_.Kill();
  fs::copy(primary_.directory().path(), saved.path(), fs::copy_options::recursive);
  primary_.Restart();
  primary_.Run("SET lost v");
  CatchUp(replica_, primary_);
  replica_.Kill();
  primary_.Kill();
  fs::remove_all(primary_.directory() / "rocksdb");
  fs::copy(saved.path(), primary_.directory().path(), fs::copy_options::recursive);
  primary_.Restart();
  primary_.Run("SET took v");  // At the very offsets of the lost write.
  replica_.Restart();
  CatchUp(replica_, primary_);
  EXPECT_EQ(replica_.Run("KEYS *"), BulkArray({"kept", "took"}));
}

TEST_F(Replica, ADamagedBacklogLeadsToAFullSync) {
  replica_.Kill();
  primary_.Run("SET k needle");
  primary_.Kill();
  for (const fs::path& path : fs::directory_iterator(primary_.directory() / "rocksdb")) {
    std::string bytes = ReadFile(path);
    const size_t place = bytes.find("needle");
    if (path.filename().string().starts_with("backlog-") && place != std::string::npos) {
      WriteFile(path, bytes.replace(place, 1, "N"));
    }
  }
  primary_.Restart();
  replica_.Restart();
  CatchUp(replica_, primary_);
  EXPECT_EQ(replica_.Run("GET k"), Bulk("needle"));
  EXPECT_EQ(primary_.Info("sync_full"), "1");
}

TEST_F(Replica, OneThatStallsHoldsNobodyUpAndTheBacklogStaysBounded) {
  primary_.Run({"CONFIG", "SET", "repl-backlog-size", "256kb", "client-output-buffer-limit", "replica 1mb 0 0"});
  replica_.process().Signal(SIGSTOP);
  for (int i = 0; i < 400; ++i) ASSERT_EQ(primary_.Run({"SET", "k", std::string(100'000 + i, 'v')}), Ok());
  EXPECT_LT(std::stoull(primary_.Info("repl_backlog_histlen")), 2U << 20);
  EXPECT_EQ(primary_.Run("WAIT 1 10"), Integer(0));
  replica_.process().Signal(SIGCONT);
  ExpectCopy(replica_, primary_);
  EXPECT_EQ(primary_.Info("sync_full"), "2");
}

TEST_F(Replica, ServesReadsAndRefusesWrites) {
  primary_.Run("PFADD p a b c");
  for (int i = 0; i < 8; ++i) {  // Enough that their union goes to disk.
    Words command = {"ZADD", i % 2 == 0 ? "y" : "z"};
    for (int j = 0; j < 100; ++j) command.insert(command.end(), {"1", fmt::format("{:<4000}", 100 * i + j)});
    primary_.Run(command);
  }
  CatchUp(replica_, primary_);
  const std::string offset = replica_.Info("slave_repl_offset");
  EXPECT_EQ(replica_.Run("PFCOUNT p"), Integer(3));
  EXPECT_EQ(replica_.Run("ZUNION 2 y z").elements.size(), 800U);
  EXPECT_EQ(replica_.Run("SET k v"), kReadOnly);
  EXPECT_EQ(replica_.Run("EVAL \"return redis.pcall('DEL', 'p')\" 0"), kReadOnly);
  EXPECT_EQ(replica_.Run("EVAL \"return redis.call('EXISTS', 'p')\" 0"), Integer(1));
  EXPECT_THAT(replica_.Run("WAIT 0 0").text, HasSubstr("cannot be used with replica"));
  EXPECT_EQ(replica_.Info("slave_repl_offset"), offset);
  Write(primary_);
  ExpectCopy(replica_, primary_);
  ExpectSound(replica_);
}

TEST_F(Replica, HidesAKeyThatIsDueUntilThePrimaryDeletesIt) {
  for (const char* const line : {"MULTI", "SET k v PX 1", "CLIENT PAUSE 1000000 WRITE", "EXEC"}) primary_.Run(line);
  CatchUp(replica_, primary_);
  ASSERT_TRUE(Eventually([&] { return replica_.Run("GET k") == Nil(); }));
  EXPECT_EQ(replica_.Run("DBSIZE"), Integer(1));
  primary_.Run("CLIENT UNPAUSE");
  EXPECT_TRUE(Eventually([&] { return replica_.Run("DBSIZE") == Integer(0); }));
}

TEST_F(Replica, WakesReadersAndPassesOnMessages) {
  const auto reader = replica_.Connect();
  const auto listener = replica_.Connect();
  listener->Run("SUBSCRIBE news");
  reader->Send("XREAD BLOCK 0 STREAMS events $");
  ASSERT_TRUE(Eventually([&] { return replica_.Info("blocked_clients") == "1"; }));
  primary_.Run("XADD events 1-1 f v");
  EXPECT_THAT(ToString(reader->Receive()), HasSubstr("1-1"));
  primary_.Run("PUBLISH news far");
  EXPECT_EQ(listener->Receive(), BulkArray({"message", "news", "far"}));
  EXPECT_EQ(replica_.Run("PUBLISH news near"), Integer(1));
  EXPECT_EQ(listener->Receive(), BulkArray({"message", "news", "near"}));
}

TEST_F(Replica, WaitAndRoleTellOfIt) {
  replica_.Run("CONFIG SET appendfsync no");
  primary_.Run("SET k v");
  EXPECT_EQ(primary_.Run("WAIT 1 0"), Integer(1));
  EXPECT_EQ(primary_.Run("WAITAOF 1 1 0"), Array({Integer(1), Integer(1)}));
  EXPECT_EQ(primary_.Run("WAIT 2 10"), Integer(1));
  const std::string offset = primary_.Info("master_repl_offset");
  EXPECT_EQ(primary_.Run("ROLE"), Array({Bulk("master"), Integer(std::stoll(offset)),
                                         Array({BulkArray({"127.0.0.1", replica_.port(), offset})})}));
  EXPECT_EQ(replica_.Run("ROLE"), Array({Bulk("slave"), Bulk("127.0.0.1"), Integer(std::stoi(primary_.port())),
                                         Bulk("connected"), Integer(std::stoll(offset))}));
  EXPECT_EQ(replica_.Info("master_replid"), primary_.Info("master_replid"));
  EXPECT_EQ(replica_.Run("CLIENT KILL TYPE master"), Integer(1));
  EXPECT_TRUE(Eventually([&] { return primary_.Info("sync_partial_ok") == "1"; }));
}

TEST_F(Replica, SettingsCanRefuseWorkWhileTheLinkIsDown) {
  primary_.Run("CONFIG SET min-replicas-to-write 1");
  replica_.Run("CONFIG SET replica-serve-stale-data no");
  ASSERT_TRUE(Eventually([&] { return primary_.Run("SET k v") == Ok(); }));
  replica_.Run({"REPLICAOF", "127.0.0.1", std::to_string(UnusedPort())});
  EXPECT_THAT(replica_.Run("GET k").text, HasSubstr("MASTERDOWN"));
  const std::string allowed = "#!lua flags=no-writes,allow-stale\nreturn ";
  EXPECT_EQ(replica_.Run({"EVAL", allowed + "1", "0"}), Integer(1));
  for (const std::string& script : {std::string("return 1"), allowed + "redis.call('GET', 'k')"}) {
    EXPECT_THAT(replica_.Run({"EVAL", script, "0"}).text, HasSubstr("MASTERDOWN"));
  }
  const Value refusal = Err("NOREPLICAS Not enough good replicas to write.");
  ASSERT_TRUE(Eventually([&] { return primary_.Run("SET k v") == refusal; }));
  EXPECT_EQ(primary_.Run("EVAL \"return redis.pcall('DEL', 'k')\" 0"), refusal);
  EXPECT_EQ(primary_.Run("GET k"), Bulk("v"));
}

TEST_F(Replica, FailoverChangesPlacesWithoutAFullSync) {
  const auto blocked = primary_.Connect();
  blocked->Send("BLPOP jobs 0");
  ASSERT_TRUE(Eventually([&] { return primary_.Info("blocked_clients") == "1"; }));
  Write(primary_);
  ASSERT_EQ(primary_.Run({"FAILOVER", "TO", "127.0.0.1", replica_.port()}), Ok());
  EXPECT_EQ(primary_.Run("SET k v"), kReadOnly);
  EXPECT_THAT(blocked->Receive().text, HasSubstr("UNBLOCKED"));
  Write(replica_);
  ExpectCopy(primary_, replica_);
  EXPECT_EQ(replica_.Info("sync_full"), "0");

  primary_.process().Signal(SIGSTOP);
  replica_.Run("SET unseen v");
  ASSERT_EQ(replica_.Run("FAILOVER"), Ok());
  EXPECT_EQ(replica_.Info("master_failover_state"), "waiting-for-sync");
  EXPECT_EQ(replica_.Run("FAILOVER ABORT"), Ok());
  EXPECT_EQ(replica_.Run("SET k v"), Ok());
}

TEST_F(Replica, OneThatDoesNotMatchIsToldWhy) {
  Node other(Scoria("--databases 4"));
  other.Follow(primary_);
  EXPECT_TRUE(Eventually(
      [&] { return other.Info("master_link_error") == "ERR 'databases' is 16 on the primary, and 4 on the replica"; }));
  EXPECT_EQ(other.Run({"REPLICAOF", "a\r\nrole:master", "1"}), Err("ERR Invalid host name"));
}

}  // namespace
}  // namespace scoria
