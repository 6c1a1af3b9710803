// A primary that stops, or changes places with a replica, when that replica is in trouble.
#include <fmt/core.h>

#include <csignal>

#include "tests/replication/group.h"
#include "tests/replication/relay.h"

namespace scoria {
namespace {

using testing::HasSubstr;

class Handover : public testing::Test {
 protected:
  Handover() { CatchUp(replica_, primary_); }

  void FallBehind() {
    replica_.process().Signal(SIGSTOP);
    for (int i = 0; i < 300; ++i) primary_.Run({"SET", std::to_string(i), std::string(50'000, 'v')});
  }

  void AwaitShutdownInProgress() {
    ASSERT_TRUE(Eventually([&] { return primary_.Run("INFO").text.find("shutdown_in_") != std::string::npos; }));
  }

  static void AwaitRole(Node& node, std::string_view role) {
    ASSERT_TRUE(Eventually([&] { return node.Info("role") == role; })) << node.process().output();
  }

  Node primary_{Scoria("--shutdown-timeout 600")};
  Node replica_{Scoria("--replicaof 127.0.0.1 " + primary_.port())};
};

TEST_F(Handover, SigtermWaitsForAReplicaThatLags) {
  FallBehind();
  primary_.process().Signal(SIGTERM);
  AwaitShutdownInProgress();
  const auto late = primary_.Connect();
  late->Send("SET late v");
  EXPECT_EQ(primary_.Run("DBSIZE"), Integer(300));
  replica_.process().Signal(SIGCONT);
  EXPECT_EQ(primary_.process().Wait(), 0);
  EXPECT_EQ(late->TryReceive(), std::nullopt);
  EXPECT_EQ(replica_.Run("DBSIZE"), Integer(300));
}

TEST_F(Handover, ShutdownCanBeAbortedOrHurried) {
  FallBehind();
  EXPECT_EQ(primary_.Run("SHUTDOWN ABORT"), Err("ERR No shutdown in progress."));
  const auto asker = primary_.Connect();
  asker->Send("SHUTDOWN");
  AwaitShutdownInProgress();
  EXPECT_EQ(primary_.Run("SHUTDOWN ABORT"), Ok());
  EXPECT_EQ(asker->Receive(), Err("ERR Errors trying to SHUTDOWN. Check logs."));
  EXPECT_EQ(asker->Run("SET k v"), Ok());
  asker->Send("SHUTDOWN");
  AwaitShutdownInProgress();
  primary_.client().Send("SHUTDOWN NOW");
  EXPECT_EQ(primary_.process().Wait(), 0);
}

TEST_F(Handover, ShutdownGivesUpAtItsTimeoutAndSaysWhoLags) {
  FallBehind();
  primary_.Run("CONFIG SET shutdown-timeout 1");
  primary_.client().Send("SHUTDOWN");
  EXPECT_EQ(primary_.process().Wait(), 0);
  EXPECT_THAT(primary_.process().output(), HasSubstr("bytes behind"));
}

TEST_F(Handover, FailoverToAFrozenReplicaServesReadsAndLeavesOnePrimary) {
  primary_.Run("SET k v");
  ASSERT_EQ(primary_.Run("WAIT 1 0"), Integer(1));
  replica_.process().Signal(SIGSTOP);
  ASSERT_EQ(primary_.Run("FAILOVER"), Ok());
  AwaitRole(primary_, "slave");
  EXPECT_EQ(primary_.Run("GET k"), Bulk("v"));
  EXPECT_EQ(primary_.Run("FAILOVER ABORT"), Ok());  // It has not been asked yet.
  EXPECT_EQ(primary_.Run("SET k w"), Ok());
  replica_.process().Signal(SIGCONT);
  ExpectCopy(replica_, primary_);
  EXPECT_EQ(replica_.Info("role"), "slave");
}

TEST_F(Handover, APrimaryThatHasHeardNoAnswerStaysReadOnlyAndAsksAgain) {
  Relay relay(replica_.port());
  replica_.Run({"CONFIG", "SET", "replica-announce-port", relay.port()});
  replica_.Run("CLIENT KILL TYPE master");
  ASSERT_TRUE(
      Eventually([&] { return primary_.Run("INFO").text.find(relay.port() + ",state=online") != std::string::npos; }));
  primary_.Run("CONFIG SET repl-timeout 3");
  relay.HoldAfter("takeover");
  ASSERT_EQ(primary_.Run("FAILOVER"), Ok());
  AwaitRole(replica_, "master");
  EXPECT_THAT(primary_.Run("FAILOVER ABORT").text, HasSubstr("may have become the primary"));
  EXPECT_THAT(primary_.Run("SET k old").text, HasSubstr("READONLY"));
  EXPECT_EQ(primary_.Info("master_failover_state"), "failover-in-progress");
  ASSERT_EQ(replica_.Run("SET k new"), Ok());
  relay.AllowAll();
  ExpectCopy(primary_, replica_);
  EXPECT_EQ(replica_.Info("sync_full"), "0");
}

TEST_F(Handover, AReplicaThatLacksWritesRefusesToTakeOver) {
  primary_.Run("SET k v");
  const std::string era = primary_.Info("master_replid");
  EXPECT_THAT(replica_.Run(fmt::format("REPLCONF takeover {} offset 999999", era)).text,
              HasSubstr("does not have all"));
  EXPECT_THAT(replica_.Run("REPLCONF takeover other offset 0").text, HasSubstr("does not have all"));
  EXPECT_EQ(replica_.Info("role"), "slave");
}

}  // namespace
}  // namespace scoria
