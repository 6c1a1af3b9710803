// A full sync on a bad day.
#include <fmt/core.h>

#include <random>
#include <thread>

#include "tests/replication/group.h"
#include "tests/replication/relay.h"

namespace scoria {
namespace {

using testing::HasSubstr;

// Incompressible.
void WriteMegabytes(Node& node, std::string_view prefix, double megabytes) {
  std::mt19937_64 random(1);
  std::string value(50'000, '\0');
  for (int i = 0; i < megabytes * 20; ++i) {
    for (char& byte : value) byte = static_cast<char>(random());
    ASSERT_EQ(node.Run({"SET", fmt::format("{}{}", prefix, i), value}), Ok());
  }
}

void AwaitSyncInProgress(Node& replica) {
  ASSERT_TRUE(Eventually([&] { return replica.Info("master_sync_in_progress") == "1"; })) << replica.process().output();
}

TEST(FullSync, AnEmptyReplicaSaysLoadingUntilItHasTheData) {
  Node primary(Scoria());
  WriteMegabytes(primary, "k", 1);
  Relay relay(primary.port());
  relay.Allow(100'000);
  Node replica(Scoria("--replicaof 127.0.0.1 " + relay.port()));
  AwaitSyncInProgress(replica);
  EXPECT_EQ(replica.Run("EXISTS k0"), Err("LOADING Redis is loading the dataset in memory"));
  EXPECT_EQ(replica.Info("loading"), "1");
  relay.AllowAll();
  CatchUp(replica, primary);
  EXPECT_EQ(replica.Run("EXISTS k0"), Integer(1));
}

TEST(FullSync, AnOldPrimaryThatHasDivergedClaimsNoOffsetEvenAfterARestart) {
  Node old(Scoria());
  Node promoted(Scoria("--replicaof 127.0.0.1 " + old.port()));
  WriteMegabytes(old, "k", 1);
  CatchUp(promoted, old);
  promoted.Run("REPLICAOF NO ONE");
  WriteMegabytes(old, "diverged", 1);
  Relay relay(promoted.port());
  relay.Allow(100'000);
  old.Run({"REPLICAOF", "127.0.0.1", relay.port()});
  AwaitSyncInProgress(old);
  EXPECT_EQ(old.Info("slave_repl_offset"), "0");
  EXPECT_EQ(old.Run("EXISTS k0"), Integer(1));
  old.Kill();
  old.Restart();
  old.Run({"REPLICAOF", "127.0.0.1", std::to_string(UnusedPort())});
  EXPECT_EQ(old.Info("slave_repl_offset"), "0");
}

TEST(FullSync, OverlappingScansAndASweepDoNotHoldItUp) {
  Node primary(Scoria());
  primary.Run("SET k v");
  Node replica(Scoria());
  replica.Run(
      Words{"EVAL", "for i = 1, 5000 do redis.call('SET', i, 'v') redis.call('SET', -i, 'v', 'PX', 1) end", "0"});
  std::vector<std::jthread> scanners;
  scanners.reserve(4);
  for (int i = 0; i < 4; ++i) {
    scanners.emplace_back([client = replica.Connect()](const std::stop_token& stop) {
      while (!stop.stop_requested()) {  // All of the old data, or all of the new.
        const Value keys = client->Run("KEYS [^-]*");
        EXPECT_THAT(keys.elements.size(), testing::AnyOf(5000, 1)) << keys.text;
      }
    });
  }
  replica.Follow(primary);
  CatchUp(replica, primary);
  scanners.clear();
  ExpectCopy(replica, primary);
}

TEST(FullSync, MoreThanTheBacklogMayBeWrittenDuringIt) {
  Node primary(Scoria("--repl-backlog-size 256kb --client-output-buffer-limit 'replica 2mb 0 0'"));
  WriteMegabytes(primary, "k", 40);
  Relay relay(primary.port());
  relay.Allow(100'000);
  Node replica(Scoria("--replicaof 127.0.0.1 " + relay.port()));
  AwaitSyncInProgress(replica);
  // The link carries four times what is being written, and in all that is three times what the primary will keep.
  for (int round = 0; round < 12; ++round) {
    WriteMegabytes(primary, fmt::format("round{}-", round), 0.5);
    const uint64_t before = std::stoull(replica.Info("master_sync_read_bytes"));
    relay.Allow(2'500'000);
    ASSERT_TRUE(Eventually([&] { return std::stoull(replica.Info("master_sync_read_bytes")) >= before + 1'000'000; }));
  }
  relay.AllowAll();
  CatchUp(replica, primary);
  EXPECT_EQ(replica.Run("DBSIZE"), primary.Run("DBSIZE"));
  EXPECT_EQ(primary.Info("sync_full"), "1");
  ExpectSound(replica);
}

TEST(FullSync, MoreThanRedisWillBufferMayBeWrittenWhileItsFileLoads) {
  if (NewestRedis().empty()) GTEST_SKIP() << "SCORIA_TEST_REDIS names no redis-server";
  Node redis(Redis(NewestRedis(), "--repl-backlog-size 1mb --enable-debug-command yes"));
  redis.Run("CONFIG SET client-output-buffer-limit 'replica 8mb 0 0'");
  redis.Run("DEBUG POPULATE 150000");
  Node replica(Scoria("--replicaof 127.0.0.1 " + redis.port()));
  AwaitSyncInProgress(replica);
  // A megabyte for each twentieth of the file that it loads.
  for (uint64_t loaded = 150'000; loaded < 3'000'000; loaded += 150'000) {
    ASSERT_TRUE(Eventually([&] {
      const Value info = replica.Run("INFO replication");
      return InfoField(info, "master_sync_in_progress") == "0" ||
             std::stoull(InfoField(info, "master_sync_read_bytes")) >= loaded;
    }));
    if (replica.Info("master_sync_in_progress") == "1") WriteMegabytes(redis, "k", 1);
  }
  CatchUp(replica, redis);
  EXPECT_EQ(replica.Run("DBSIZE"), redis.Run("DBSIZE"));
  EXPECT_EQ(redis.Info("sync_full"), "1");
}

TEST(FullSync, AReplicaWithoutRoomSaysWhatToDoAndDoesNotKeepAsking) {
  if (Process({"/usr/bin/unshare", "-rm", "true"}).Wait() != 0) GTEST_SKIP() << "a small disk needs user namespaces";
  Node primary(Scoria());
  WriteMegabytes(primary, "k", 30);
  Words command = {"/usr/bin/unshare", "-rm", "sh", "-c",
                   R"(for dir; do :; done; mount -t tmpfs -o size=40m tmpfs "$dir" && exec "$0" "$@")"};
  for (const std::string& word : Scoria("--replicaof 127.0.0.1 " + primary.port())) command.push_back(word);
  Node replica(command);
  ASSERT_TRUE(Eventually([&] { return replica.Info("master_link_error").find("no room") != std::string::npos; }));
  EXPECT_THAT(replica.Info("master_link_error"), HasSubstr("MB free; or stop this server, remove"));
  primary.Run("BLPOP nothing 2");
  EXPECT_EQ(primary.Info("sync_full"), "1");
}

}  // namespace
}  // namespace scoria
