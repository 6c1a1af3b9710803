#include <gmock/gmock.h>

#include "base/errors.h"
#include "server/app/background_jobs.h"
#include "server/exec/pipeline.h"
#include "storage/engine/store.h"
#include "tests/support/command_test.h"
#include "tests/support/faulty_files.h"

namespace scoria {
namespace {

using testing::HasSubstr;
using testing::Not;
using ServerTest = CommandTest;

TEST(Replies, WaitForTheLogWhetherTheyWriteOrReadButPingDoesNot) {
  FakeClock clock;
  FaultyFiles files;
  TestServer server(clock, "", files.env());
  CommitLog& committer = server->store().log();
  const auto reply_so_far = [&](Pipeline& pipeline, std::string_view request) {
    pipeline.Receive(request);
    pipeline.Run(Thread::kNetwork);
    Outbox::Piece piece;
    pipeline.client().outbox.Take(committer.logged(), piece);
    return piece.own;
  };
  Pipeline writer(server->runtime(), {}, [] {});
  Pipeline reader(server->runtime(), {}, [] {});
  Pipeline other(server->runtime(), {}, [] {});

  files.HoldLogWrites(true);
  EXPECT_EQ(reply_so_far(writer, "SET k v\r\n"), "");
  EXPECT_EQ(reply_so_far(reader, "GET k\r\n"), "");
  EXPECT_EQ(reply_so_far(other, "PING\r\n"), "+PONG\r\n");
  EXPECT_THAT(reply_so_far(other, "INFO\r\n"), HasSubstr("# Keyspace"));
  files.HoldLogWrites(false);
  committer.WaitUntilLogged(committer.committed());
  EXPECT_EQ(reply_so_far(writer, ""), "+OK\r\n");
  EXPECT_EQ(reply_so_far(reader, ""), "$1\r\nv\r\n");
}

TEST_F(ServerTest, SaveMakesACheckpointThatAServerStartsFrom) {
  Run("SET k first");
  ASSERT_EQ(Run("SAVE"), Ok());
  Run("SET k second");
  Advance(7s);
  ASSERT_EQ(Run("BGSAVE"), Status("Background saving started"));
  while (InfoField(Run("INFO persistence"), "rdb_bgsave_in_progress") == "1") std::this_thread::yield();
  EXPECT_EQ(Run("LASTSAVE"), Integer(FakeClock::kStartMs / 1000 + 7));
  Run("SET k third");
  Reopen("--dir " + directory() / "checkpoints/save");
  EXPECT_EQ(Run("GET k"), Bulk("second"));
  EXPECT_EQ(Run("DBSIZE"), Integer(1));
}

TEST_F(ServerTest, FewerDatabasesAreRefusedWhileThatWouldHideKeys) {
  Run("SELECT 9");
  Run("SET k v");
  EXPECT_THROW(Reopen("--databases 9"), StorageError);
  Reopen("--databases 32");
  Run("SELECT 9");
  EXPECT_EQ(Run("GET k"), Bulk("v"));
}

TEST_F(ServerTest, ConfigSetChangesAllOrNothing) {
  EXPECT_EQ(Run("CONFIG SET timeout 5 maxmemory lots"),
            Err("ERR CONFIG SET failed (possibly related to argument 'maxmemory') - argument must be a memory value"));
  EXPECT_EQ(Run("CONFIG GET timeout"), BulkArray({"timeout", "0"}));
  EXPECT_EQ(Run("CONFIG SET TIMEOUT 5 maxmemory 64mb"), Ok());
  EXPECT_EQ(Run("CONFIG GET time*t maxmemory"), BulkArray({"maxmemory", "67108864", "timeout", "5"}));
  for (const char* name : {"dir", "logfile", "pidfile", "aclfile"}) {
    EXPECT_THAT(Run({"CONFIG", "SET", name, "elsewhere"}).text, HasSubstr("can't set immutable config"));
  }
}

TEST_F(ServerTest, InfoHasTheFieldsThatClientsRead) {
  Run("GET missing");
  Run("INCR");
  Run("SET k v");
  Run("INCR k");
  const Value info = Run("INFO everything");
  EXPECT_EQ(InfoField(info, "redis_version"), "8.4.0");
  EXPECT_EQ(InfoField(info, "loading"), "0");
  EXPECT_EQ(InfoField(info, "maxmemory_policy"), "noeviction");
  EXPECT_EQ(InfoField(info, "keyspace_misses"), "1");
  EXPECT_EQ(InfoField(info, "total_commands_processed"), "3");
  EXPECT_EQ(InfoField(info, "errorstat_ERR"), "count=2");
  EXPECT_THAT(InfoField(info, "cmdstat_incr"), testing::MatchesRegex("calls=1,.*,rejected_calls=1,failed_calls=1"));
  EXPECT_THAT(InfoField(info, "latency_percentiles_usec_get"), testing::MatchesRegex("p50=.*,p99=.*,p99.9=.*"));
  Run("CONFIG RESETSTAT");
  EXPECT_EQ(InfoField(Run("INFO"), "keyspace_misses"), "0");
}

TEST_F(ServerTest, ClientsBytesStayDataInErrorsAndListings) {
  EXPECT_EQ(Run(Words{"NO\r\n+OK", "a\nb"}), Err("ERR unknown command 'NO  +OK', with args beginning with: 'a b' "));
  EXPECT_EQ(Run({"CLIENT", "SETNAME", "a\nid=9"}),
            Err("ERR Client names cannot contain spaces, newlines or special characters."));
  EXPECT_EQ(Run("CLIENT MAINT_NOTIFICATIONS ON"),
            Err("ERR unknown subcommand 'MAINT_NOTIFICATIONS'. Try CLIENT HELP."));
  Run("CLIENT SETNAME worker");
  Run("CLIENT SETINFO LIB-NAME redis-py");
  EXPECT_THAT(Run("CLIENT LIST").text,
              testing::MatchesRegex("id=1 .* name=worker .* cmd=client.list .* lib-name=redis-py .*\n"));
}

TEST_F(ServerTest, ConnectionsAreRefusedByProtectedModeAndMaxclients) {
  EXPECT_THAT(LocalClient(server(), /*is_local=*/false).Receive().text, testing::StartsWith("DENIED "));
  Run("CONFIG SET requirepass secret");
  EXPECT_EQ(LocalClient(server(), /*is_local=*/false).Run("PING"), Err("NOAUTH Authentication required."));
  Run("CONFIG SET maxclients 1");
  EXPECT_EQ(NewClient()->Receive(), Err("ERR max number of clients reached"));
}

TEST_F(ServerTest, IdleClientIsClosedButASubscriberIsNot) {
  Run("CONFIG SET timeout 10");
  const auto subscriber = NewClient();
  subscriber->Run("SUBSCRIBE news");
  Advance(11s);
  server().jobs().TendClients();
  EXPECT_EQ(client().TryReceive(), std::nullopt);
  EXPECT_TRUE(client().finished());
  EXPECT_EQ(subscriber->Run("PING"), BulkArray({"pong", ""}));
}

TEST_F(ServerTest, HttpRequestIsDroppedBeforeItsBodyRuns) {
  const auto browser = NewClient();
  browser->SendBytes("POST / HTTP/1.1\r\nHost: example\r\n\r\nSET pwned 1\r\n");
  EXPECT_TRUE(browser->finished());
  EXPECT_EQ(Run("DBSIZE"), Integer(0));
}

TEST_F(ServerTest, PauseHoldsWritesUntilItEnds) {
  const auto writer = NewClient();
  Run("CLIENT PAUSE 100 WRITE");
  writer->Send("SET k v");
  EXPECT_EQ(Run("GET k"), Nil());
  EXPECT_EQ(writer->TryReceive(), std::nullopt);
  Advance(100ms);
  EXPECT_EQ(writer->Receive(), Ok());
}

TEST_F(ServerTest, ReplyModesAndKill) {
  client().SendBytes("CLIENT REPLY SKIP\r\nECHO 1\r\nECHO 2\r\nCLIENT REPLY OFF\r\nECHO 3\r\nCLIENT REPLY ON\r\n");
  EXPECT_EQ(client().Receive(), Bulk("2"));
  EXPECT_EQ(client().Receive(), Ok());
  const auto other = NewClient();
  EXPECT_EQ(Run("CLIENT KILL TYPE normal"), Integer(1));
  other->Send("PING");
  EXPECT_TRUE(other->finished());
}

TEST_F(ServerTest, MonitorAndSlowlogShowCommandsButNoPasswords) {
  const auto monitor = NewClient();
  monitor->Run("MONITOR");
  Run("CONFIG SET slowlog-log-slower-than 0 requirepass hunter2");
  Run("AUTH default hunter2");
  Run("HELLO 2 AUTH default hunter2");
  Run("ACL SETUSER ann >hunter2");
  Run({"EVAL", "redis.call('SET', 'k', 'a\\nb')", "0"});

  EXPECT_EQ(monitor->Receive(), Status(R"x(1700000000.000000 [0 127.0.0.1:1] "AUTH" "(redacted)" "(redacted)")x"));
  EXPECT_THAT(monitor->Receive().text, Not(HasSubstr("hunter2")));
  EXPECT_THAT(monitor->Receive().text, HasSubstr("\"EVAL\""));
  EXPECT_EQ(monitor->Receive(), Status(R"(1700000000.000000 [0 lua] "SET" "k" "a\nb")"));
  Run("CONFIG SET requirepass hunter2");
  const Value slow = Run("SLOWLOG GET -1");
  EXPECT_EQ(slow.elements.at(0).elements.at(3), BulkArray({"CONFIG", "SET", "requirepass", "(redacted)"}));
  EXPECT_THAT(ToString(slow), Not(HasSubstr("hunter2")));
}

TEST_F(ServerTest, CommandDescribesKeysAndSyntax) {
  EXPECT_EQ(Run("COMMAND GETKEYS MSET a 1 b 2"), BulkArray({"a", "b"}));
  EXPECT_EQ(Run("COMMAND GETKEYS EVAL script 1 a b"), BulkArray({"a"}));
  const Value docs = Run("COMMAND DOCS hrandfield");
  const Value& count = FieldOf(FieldOf(docs, "hrandfield"), "arguments").elements.at(1);
  EXPECT_EQ(FieldOf(count, "flags"), Array({Status("optional")}));
  EXPECT_EQ(FieldOf(FieldOf(count, "arguments").elements.at(1), "token"), Bulk("WITHVALUES"));
}

// What Lettuce sends as it connects, and Redis Insight as it connects and browses.
TEST_F(ServerTest, OpeningSequencesOfLettuceAndRedisInsightMeetNoError) {
  Run("HSET h f v");
  for (const char* line : {"HELLO 3 AUTH default any SETNAME app",
                           "CLIENT SETINFO lib-name Lettuce",
                           "CLIENT SETINFO lib-ver 6.5.0",
                           "COMMAND",
                           "SELECT 0",
                           "PING",
                           "CLIENT SETNAME redisinsight-common",
                           "INFO",
                           "INFO keyspace",
                           "INFO cluster",
                           "ROLE",
                           "MODULE LIST",
                           "COMMAND INFO json.get ft.info",
                           "CONFIG GET databases",
                           "CONFIG GET *",
                           "ACL WHOAMI",
                           "DBSIZE",
                           "CLIENT LIST",
                           "SCAN 0 MATCH * COUNT 500",
                           "SCAN 0 MATCH * COUNT 500 TYPE hash",
                           "TYPE h",
                           "TTL h",
                           "MEMORY USAGE h SAMPLES 0",
                           "HLEN h",
                           "HSCAN h 0 MATCH * COUNT 500",
                           "SLOWLOG GET 50",
                           "COMMAND DOCS",
                           "MEMORY STATS",
                           "LATENCY LATEST"}) {
    EXPECT_NE(Run(line).kind, Value::Kind::kError) << line;
  }
}

}  // namespace
}  // namespace scoria
