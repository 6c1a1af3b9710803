// A real Redis or Valkey as a replica of Scoria.
#include <fmt/core.h>

#include <csignal>
#include <sstream>
#include <thread>

#include "base/text.h"
#include "server/link/link.h"
#include "tests/replication/every_write.h"
#include "tests/replication/group.h"
#include "tests/replication/relay.h"

namespace scoria {
namespace {

using testing::HasSubstr;

// What ContentsOf leaves out of the streams of the first database, because an older Redis does not pass it on.
std::string HistoriesOfStreams(Node& node) {
  std::string text;
  for (const char* const key : {"x1", "x2", "spare"}) {
    const Value stream = node.Run({"XINFO", "STREAM", key, "FULL", "COUNT", "0"});
    if (stream.kind == Value::Kind::kError) continue;
    const std::string& deleted = FieldOf(stream, "max-deleted-entry-id").text;
    text += fmt::format("\n{} {} {} {}", key, FieldOf(stream, "last-generated-id").text,
                        FieldOf(stream, "entries-added").integer, deleted == "0-1" ? "0-0" : deleted);
    for (const Value& group : FieldOf(stream, "groups").elements) {
      text += ToString(FieldOf(group, "entries-read")) + ToString(FieldOf(group, "pending"));
      for (const Value& consumer : FieldOf(group, "consumers").elements) text += FieldOf(consumer, "name").text;
    }
  }
  return text;
}

void AwaitReplica(Node& scoria, int replicas = 1) {
  ASSERT_EQ(scoria.Run({"WAIT", std::to_string(replicas), "0"}), Integer(replicas));
}

void AwaitShortDeadlines(Node& scoria) { scoria.Run("BLPOP nothing 0.03"); }

// If they differ, the first look at Scoria may have had it remove fields that were due.
void ExpectSameData(Node& replica, Node& scoria) {
  AwaitShortDeadlines(scoria);
  auto expected = ContentsOf(scoria);
  AwaitReplica(scoria);
  auto found = ContentsOf(replica);
  if (found != expected) {
    expected = ContentsOf(scoria);
    AwaitReplica(scoria);
    found = ContentsOf(replica);
  }
  for (const auto& [key, value] : expected) EXPECT_EQ(found[key], value) << key;
  EXPECT_EQ(found.size(), expected.size());
  EXPECT_EQ(replica.Info("unexpected_error_replies"), "0") << replica.process().output();
}

bool Logs(Node& node, std::string_view text) {
  return Eventually([&] { return node.process().output().find(text) != std::string::npos; });
}

class WayBack : public testing::Test {
 protected:
  void SetUp() override {
    if (NewestRedis().empty()) GTEST_SKIP() << "SCORIA_TEST_REDIS names no redis-server";
  }

  static Words Following(const std::string& program, const std::string& port, std::string_view flags = "") {
    return Redis(program, fmt::format("--replicaof 127.0.0.1 {} {}", port, flags));
  }

  // Some writes go into the file, and the others into the stream.
  static void FollowEveryWrite(const std::string& program, const std::vector<std::string_view>& patterns) {
    constexpr int kBatch = 60;
    Node scoria(Scoria("--hash-max-listpack-entries 4 --stream-node-max-entries 3"));
    Generator generator(NumberFromEnvironment("SCORIA_TEST_SEED", 1), VocabularyOfEveryWrite());
    std::string story;
    const auto send = [&](std::string_view pattern) {
      const Words command = generator.Expand(pattern);
      story += ToString(BulkArray(command)) + '\n';
      scoria.Run(command);
    };
    // From `width` neighbouring patterns. A few make for deep stories of one family.
    const auto write = [&](int count, size_t width) {
      story.clear();
      const size_t first = generator.Below(patterns.size());
      for (int i = 0; i < count; ++i) {
        const bool in_multi = generator.Below(20) == 0;
        if (in_multi) send("MULTI");
        for (int j = in_multi ? 3 : 1; j > 0; --j) send(patterns[(first + generator.Below(width)) % patterns.size()]);
        if (in_multi) send("EXEC");
      }
    };
    write(500, patterns.size());
    scoria.Run("HSETEX lasting EX 100000 FIELDS 1 f v");
    Node replica(Following(program, scoria.port()));
    for (int batch = 0; batch < 50; ++batch) {
      ExpectSameData(replica, scoria);
      EXPECT_EQ(HistoriesOfStreams(replica), HistoriesOfStreams(scoria));
      ASSERT_FALSE(HasFailure()) << "after\n" << story;
      // A replica that lags gets commands for keys and fields that are due by its own clock.
      const bool lags = batch % 4 != 0;
      if (lags) replica.process().Signal(SIGSTOP);
      write(kBatch, batch % 3 == 0 ? patterns.size() : 6);
      if (lags) AwaitShortDeadlines(scoria);
      replica.process().Signal(SIGCONT);
    }
  }
};

TEST_F(WayBack, RedisHoldsWhatScoriaHoldsAfterEveryKindOfWrite) {
  std::vector<std::string_view> patterns = EveryWrite();
  patterns.emplace_back("XNACK $x $group (SILENT|FAIL|FATAL) IDS #{$id} [FORCE]");
  FollowEveryWrite(NewestRedis(), patterns);
}

TEST_F(WayBack, SoDoesValkey) {
  if (NewestValkey().empty()) GTEST_SKIP() << "SCORIA_TEST_VALKEY names no valkey-server";
  FollowEveryWrite(NewestValkey(), EveryWrite());
}

// A new command may need kRewritten, and would show it there.
TEST_F(WayBack, ThoseWritesAreAllThatThereAre) {
  std::string patterns = " MIGRATE XNACK TRIMSLOTS ";  // The last always fails, and the others are tested here too.
  for (const std::string_view pattern : EveryWrite()) patterns.append(pattern).append(" ");
  std::ranges::replace_if(
      patterns, [](char c) { return c == '(' || c == '|' || c == ')'; }, ' ');
  Node scoria(Scoria());
  for (const std::string& name : SortedTexts(scoria.Run("COMMAND LIST FILTERBY ACLCAT write"))) {
    if (name.find('.') != std::string::npos) continue;
    EXPECT_THAT(patterns, HasSubstr(' ' + Uppercase(name.substr(name.find('|') + 1)) + ' '));
  }
}

TEST_F(WayBack, WritersAndBlockedClientsGoOnThroughASyncAndADroppedLink) {
  Node scoria(Scoria("--requirepass secret"), "secret");
  std::vector<std::jthread> threads;
  for (const uint64_t seed : {1, 2}) {
    threads.emplace_back([seed, client = scoria.Connect()](const std::stop_token& stop) {
      for (Writer writer(seed); !stop.stop_requested();) writer.Write(*client, 10);
    });
  }
  threads.emplace_back([client = scoria.Connect()](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      client->Run("BLMOVE l taken LEFT RIGHT 0.05");
      client->Run("BZPOPMAX z 0.05");
      client->Run("XREADGROUP GROUP group waiter BLOCK 50 STREAMS x >");
    }
  });
  Node redis(Following(NewestRedis(), scoria.port(), "--masterauth secret"));
  AwaitReplica(scoria);
  ASSERT_EQ(scoria.Run("CLIENT KILL TYPE replica"), Integer(1));
  ASSERT_TRUE(Eventually([&] { return scoria.Info("sync_partial_ok") == "1"; }));
  AwaitReplica(scoria);
  threads.clear();
  ExpectSameData(redis, scoria);
  EXPECT_EQ(scoria.Info("sync_full"), "1");
}

TEST_F(WayBack, TheReplicaIsListedPingedAndPromoted) {
  Node scoria(Scoria("--repl-ping-replica-period 1"));
  Node redis(Following(NewestRedis(), scoria.port(), "--appendonly yes --appendfsync always"));
  const auto listener = redis.Connect();
  listener->Run("SUBSCRIBE news");
  AwaitReplica(scoria);
  scoria.Run("PUBLISH news hello");
  EXPECT_EQ(listener->Receive(), BulkArray({"message", "news", "hello"}));
  scoria.Run("SET k v");
  EXPECT_EQ(scoria.Run("WAITAOF 0 1 0").elements.at(1), Integer(1));
  EXPECT_EQ(scoria.Run("ROLE").elements.at(2).elements.at(0).elements.at(1), Bulk(redis.port()));
  EXPECT_THAT(scoria.Info("slave0"), HasSubstr("state=online"));
  EXPECT_EQ(scoria.Info("master_replid"), redis.Info("master_replid"));
  EXPECT_EQ(scoria.Run("FAILOVER"), Err("ERR FAILOVER requires a replica that is a Scoria."));

  // The steps of docs/replication.md.
  ASSERT_EQ(scoria.Run("CONFIG SET min-replicas-to-write 1000"), Ok());
  EXPECT_THAT(scoria.Run("SET k late").text, HasSubstr("NOREPLICAS"));
  AwaitReplica(scoria);
  const uint64_t offset = std::stoull(scoria.Info("master_repl_offset"));
  ASSERT_TRUE(Eventually([&] { return std::stoull(redis.Info("slave_repl_offset")) > offset; }));  // By a PING.
  ASSERT_EQ(redis.Run("REPLICAOF NO ONE"), Ok());
  EXPECT_EQ(redis.Run("APPEND k 2"), Integer(2));
  redis.Run("CONFIG SET repl-diskless-sync-delay 0");
  scoria.Follow(redis);
  ExpectCopy(scoria, redis);
  EXPECT_EQ(scoria.Info("command_stream_active"), "0");
}

TEST_F(WayBack, ASlowReplicaHoldsUpNoWriterAndIsNotCountedUntilItHasTheWrite) {
  Node scoria(Scoria());
  Relay relay(scoria.port());
  Node redis(Following(NewestRedis(), relay.port()));
  AwaitReplica(scoria);
  relay.Allow(0);
  for (int i = 0; i < 20; ++i) ASSERT_EQ(scoria.Run({"SET", "k", std::string(1 << 20, 'a' + i)}), Ok());
  EXPECT_EQ(scoria.Run("WAIT 1 1"), Integer(0));
  relay.AllowAll();
  AwaitReplica(scoria);
  EXPECT_EQ(redis.Run("GETRANGE k 0 0"), Bulk("t"));
}

TEST_F(WayBack, ADeadlineThatWasPutOffInTimeDoesNotStrikeOnALateReplica) {
  Node scoria(Scoria());
  Node redis(Following(NewestRedis(), scoria.port()));
  AwaitReplica(scoria);
  redis.process().Signal(SIGSTOP);
  for (const char* const line :
       {"MULTI", "HSETEX h PX 1 FIELDS 2 kept 1 later 1", "HPERSIST h FIELDS 1 kept", "HEXPIRE h 100000 FIELDS 1 later",
        "HINCRBY h later 1", "SET k v PX 1", "APPEND k w", "PERSIST k", "EXEC"}) {
    scoria.Run(line);
  }
  AwaitShortDeadlines(scoria);
  redis.process().Signal(SIGCONT);
  AwaitReplica(scoria);
  EXPECT_EQ(redis.Run("HMGET h kept later"), BulkArray({"1", "2"}));
  EXPECT_EQ(redis.Run("GET k"), Bulk("vw"));
}

TEST_F(WayBack, NothingIsNotedBeforeAReplicaComesOrAfterItHasGone) {
  Node scoria(Scoria());
  scoria.Run("SET k v");
  EXPECT_EQ(scoria.Info("command_stream_offset"), "0");
  Node redis(Following(NewestRedis(), scoria.port()));
  AwaitReplica(scoria);
  redis.Kill();
  scoria.Run("CONFIG SET repl-timeout 1");
  ASSERT_TRUE(Eventually([&] { return scoria.Info("command_stream_active") == "0"; }));
  scoria.Run("SET k unnoted");
  const std::string offset = scoria.Info("command_stream_offset");
  scoria.Run("SET k later");
  EXPECT_EQ(scoria.Info("command_stream_offset"), offset);
  scoria.Run("CONFIG SET repl-timeout 60");
  redis.Restart();
  ExpectSameData(redis, scoria);
}

TEST_F(WayBack, KeysThatAreEvictedOrMigratedGoAndFunctionsCome) {
  Node scoria(Scoria("--enable-debug-command yes"));
  Node redis(Following(NewestRedis(), scoria.port()));
  Node other(Redis(NewestRedis()));
  AwaitReplica(scoria);
  ASSERT_EQ(scoria.Run("DEBUG POPULATE 100 key 1000"), Ok());
  ASSERT_EQ(scoria.Run({"MIGRATE", "127.0.0.1", other.port(), "key:1", "0", "100000"}), Ok());
  other.Run({"FUNCTION", "LOAD", "#!lua name=l\nredis.register_function('f', function() end)"});
  ASSERT_EQ(scoria.Run({"FUNCTION", "RESTORE", other.Run("FUNCTION DUMP").text}), Ok());
  ExpectSameData(redis, scoria);
  EXPECT_EQ(redis.Run("DBSIZE"), Integer(99));

  other.Kill();
  Process copy({"redis-cli", "-p", scoria.port(), "--functions-rdb", other.directory() / "dump.rdb"});
  ASSERT_EQ(copy.Wait(), 0) << copy.output();
  other.Restart();
  EXPECT_EQ(other.Run("DBSIZE"), Integer(0));
  EXPECT_EQ(other.Run("FUNCTION LIST WITHCODE"), scoria.Run("FUNCTION LIST WITHCODE"));

  scoria.Run("COMPACT");
  ASSERT_EQ(scoria.Run("CONFIG SET maxmemory-policy allkeys-random maxdisk 1"), Ok());
  EXPECT_TRUE(Eventually([&] { return redis.Run("DBSIZE").integer < 99; }));
}

TEST_F(WayBack, FiltersAreLeftOutIfThatIsAllowed) {
  Node scoria(Scoria("--repl-skip-filters yes"));
  scoria.Run("BF.ADD filter item");
  scoria.Run("MSET replaced v kept v");
  Node redis(Following(NewestRedis(), scoria.port()));
  AwaitReplica(scoria);
  EXPECT_TRUE(Logs(scoria, "will lack the Bloom and Cuckoo filters"));
  scoria.Run("CF.ADD another item");
  scoria.Run("RENAME filter replaced");
  AwaitReplica(scoria);
  EXPECT_EQ(redis.Run("KEYS *"), BulkArray({"kept"}));
  EXPECT_EQ(redis.Info("unexpected_error_replies"), "0");
}

// Whether this Redis has the module or not, it counts the command one way or the other.
TEST_F(WayBack, AReplicaThatMayLackJsonOrFiltersIsNotCountedAsHavingThem) {
  for (const auto& [write, cause] :
       {std::pair("JSON.SET k $ [1]", "JSON needs a module"), {"BF.ADD k item", "repl-skip-filters"}}) {
    Node scoria(Scoria());
    const TempDirectory files;
    Node redis(Following(DebiansRedis(files), scoria.port()));
    AwaitReplica(scoria);
    scoria.Run(write);
    EXPECT_EQ(scoria.Run("WAIT 1 300"), Integer(0));
    EXPECT_TRUE(Logs(scoria, cause));
  }
}

TEST_F(WayBack, AReplicaThatHasLoadedADocumentIsSentJsonAndResumes) {
  Node scoria(Scoria());
  scoria.Run("JSON.SET k $ [1]");
  Words position = {"?", "-1"};
  for (const char* const answer : {"+FULLRESYNC", "+CONTINUE"}) {
    // No Redis here has the module, so this asks as one would.
    Process replica({"/usr/bin/python3", "-uc", R"(
import socket, sys
link = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
link.sendall(f"PSYNC {sys.argv[2]} {sys.argv[3]}\r\n".encode())
while piece := link.recv(65536):
    sys.stdout.buffer.write(piece)
)",
                     scoria.port(), position[0], position[1]});
    ASSERT_TRUE(Eventually([&] { return replica.output().find(answer) != std::string::npos; })) << replica.output();
    std::istringstream words(replica.output().substr(replica.output().find(answer)));
    std::string ignored;
    if (int64_t offset = 0; position[0] == "?" && words >> ignored >> position[0] >> offset)
      position[1] = std::to_string(offset + 1);
    scoria.Run({"JSON.SET", "k", "$", Quote(answer)});
    EXPECT_TRUE(Eventually([&] { return replica.output().find(Quote(answer)) != std::string::npos; }));
  }
  EXPECT_EQ(scoria.Info("sync_full"), "1");
}

TEST_F(WayBack, RangesOfNamesAmongMixedScoresHaveTheSameResult) {
  Node scoria(Scoria());
  Node redis(Following(NewestRedis(), scoria.port()));
  AwaitReplica(scoria);
  for (const char* line : {"ZADD z 3 a 1 b 2 c 0 d", "ZRANGESTORE copy z [b [c BYLEX", "ZREMRANGEBYLEX z [b [c"})
    scoria.Run(line);
  AwaitReplica(scoria);
  EXPECT_EQ(ContentsOf(redis), ContentsOf(scoria));
}

TEST_F(WayBack, AWriteTooLargeToPassOnComesInAFullSync) {
  Node scoria(Scoria("--maxmemory 32mb"));
  Node redis(Following(NewestRedis(), scoria.port()));
  AwaitReplica(scoria);
  scoria.Run("SETRANGE sparse 5000000 end");
  EXPECT_EQ(scoria.Run("BITOP ONE copy sparse missing"), Integer(5'000'003));
  AwaitReplica(scoria);
  EXPECT_EQ(redis.Run("GETRANGE copy -3 -1"), Bulk("end"));
  EXPECT_EQ(scoria.Info("sync_full"), "2");
  EXPECT_TRUE(Logs(scoria, "a write was too large to pass on"));
}

TEST_F(WayBack, AnOlderRedisFollowsUntilItMeetsWhatItLacks) {
  const TempDirectory files;
  Node scoria(Scoria());
  Writer writer(1, /*newest=*/false);
  writer.Write(scoria.client(), 500);
  Node redis(Following(DebiansRedis(files), scoria.port()));
  AwaitReplica(scoria);
  writer.Write(scoria.client(), 1000);
  ExpectSameData(redis, scoria);

  scoria.Run("HSETEX timed EX 100000 FIELDS 1 f v");
  EXPECT_TRUE(Logs(scoria, "field deadlines need Redis 7.4"));
  EXPECT_TRUE(Logs(redis, "Can't handle RDB format version 12"));
  EXPECT_EQ(scoria.Run("WAIT 1 1"), Integer(0));
}

TEST_F(WayBack, ARedisThatHasProvedItsVersionIsRemembered) {
  Node scoria(Scoria());
  Node redis(Following(NewestRedis(), scoria.port(), "--repl-rdb-channel no"));  // So it greets as 7.4 does.
  AwaitReplica(scoria);
  scoria.Run("HSETEX h PX 1 FIELDS 1 f v");
  AwaitReplica(scoria);
  EXPECT_EQ(scoria.Info("sync_full"), "2");
  scoria.Run("CLIENT KILL TYPE replica");
  scoria.Run("HSETEX h EX 100000 FIELDS 1 g v");
  ExpectSameData(redis, scoria);
  EXPECT_EQ(scoria.Info("sync_full"), "2");
}

TEST_F(WayBack, ValkeyIsRefusedWhatItCannotHold) {
  if (NewestValkey().empty()) GTEST_SKIP() << "SCORIA_TEST_VALKEY names no valkey-server";
  Node scoria(Scoria());
  for (const char* const line : {"XADD x 1 f v", "XGROUP CREATE x g 0", "XNACK x g FAIL IDS 1 1 FORCE"})
    scoria.Run(line);
  Node valkey(Following(NewestValkey(), scoria.port()));
  EXPECT_TRUE(Logs(valkey, "Valkey 9 cannot hold the data"));
  EXPECT_TRUE(Logs(scoria, "which the key \"x\" needs"));
}

TEST_F(WayBack, RedisFollowsAScoriaThatFollowsRedisAndIsThenPromoted) {
  Node source(Redis(NewestRedis()));
  Writer writer(3);
  writer.Write(source.client(), 300);
  Node scoria(Scoria("--replicaof 127.0.0.1 " + source.port()));
  CatchUp(scoria, source);
  Node redis(Following(NewestRedis(), scoria.port()));
  Node mirror(Scoria("--replicaof 127.0.0.1 " + scoria.port()));
  ASSERT_TRUE(Eventually([&] { return redis.Info("master_link_status") == "up"; }));
  writer.Write(source.client(), 500);
  CatchUp(scoria, source);
  ASSERT_EQ(scoria.Run("REPLICAOF NO ONE"), Ok());
  writer.Write(scoria.client(), 300);
  AwaitReplica(scoria, 2);
  CatchUp(mirror, scoria);
  EXPECT_THAT(mirror.Run("PSYNC ? -1").text, HasSubstr("Follow its primary instead"));
  mirror.Kill();
  ASSERT_TRUE(Eventually([&] { return scoria.Info("connected_slaves") == "1"; }));
  ExpectSameData(redis, scoria);
  EXPECT_EQ(scoria.Info("sync_full"), "2");
}

// It has not said that it takes a mark, and so is told the length of the file.
TEST_F(WayBack, AToolThatSendsSyncGetsAFileAndThenCommands) {
  Node scoria(Scoria());
  scoria.Run("SET before v");
  Link tool({.address = {"127.0.0.1", std::stoi(scoria.port())}, .timeout = std::chrono::minutes(1)});
  tool.Send({"SYNC"});
  const size_t length = std::stoull(tool.ReadLine().substr(1));
  scoria.Run("SETEX after 100000 v");
  const std::string command =
      EncodeRequest({{"SET", "after", "v", "PXAT", std::to_string(scoria.Run("PEXPIRETIME after").integer)}});
  std::string received;
  while (received.find(command) == std::string::npos) {
    const std::string_view piece = tool.Peek();
    received += piece;
    tool.Consume(piece.size());
  }
  EXPECT_THAT(received.substr(0, length), testing::AllOf(testing::StartsWith("REDIS0006"), HasSubstr("before")));
  EXPECT_THAT(received.substr(length), testing::StartsWith("*"));
}

}  // namespace
}  // namespace scoria
