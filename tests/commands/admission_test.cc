// What may run is decided with the locks held, wherever the command comes from.
#include <gmock/gmock.h>

#include <thread>

#include "tests/support/command_test.h"
#include "tests/support/process.h"

namespace scoria {
namespace {

using testing::HasSubstr;
using Admission = CommandTest;

TEST_F(Admission, ABlockedClientThatHasLostItsPermissionsPopsNothing) {
  Run("ACL SETUSER worker on nopass +@all ~*");
  const auto worker = NewClient();
  const auto other = NewClient();
  worker->Run("AUTH worker any");
  worker->Send("BLPOP jobs 0");
  other->Send("BLPOP jobs 0");
  Run("ACL SETUSER worker -@all");
  Run("RPUSH jobs a b");
  EXPECT_EQ(worker->Receive(), Err("NOPERM User worker has no permissions to run the 'blpop' command"));
  EXPECT_EQ(other->Receive(), BulkArray({"jobs", "a"}));
  EXPECT_EQ(Run("LLEN jobs"), Integer(1));
}

TEST_F(Admission, ABlockedClientIsNotServedDuringAPause) {
  const auto worker = NewClient();
  worker->Send("BLPOP jobs 0");
  for (const char* const line : {"MULTI", "RPUSH jobs a", "CLIENT PAUSE 60000 WRITE", "EXEC"}) Run(line);
  EXPECT_EQ(worker->TryReceive(), std::nullopt);
  EXPECT_EQ(Run("LLEN jobs"), Integer(1));
  Run("CLIENT UNPAUSE");
  EXPECT_EQ(worker->Receive(), BulkArray({"jobs", "a"}));
}

TEST_F(Admission, APauseIsAnsweredOnlyOnceTheRunningScriptHasCommitted) {
  Run("CONFIG SET busy-reply-threshold 0");
  const auto scripter = NewClient();
  // It runs until a channel has a listener.
  std::jthread script([&] {
    scripter->Run(
        Words{"EVAL", "while redis.call('PUBSUB', 'NUMPAT') == 0 do end return redis.call('INCR', 'n')", "1", "n"});
  });
  ASSERT_TRUE(Eventually([&] { return Run("FUNCTION KILL").text.starts_with("BUSY"); }));  // It runs on a worker.
  const auto listener = NewClient();
  std::jthread releaser([&] {
    std::this_thread::sleep_for(50ms);
    listener->Run("PSUBSCRIBE go");
  });
  ASSERT_EQ(Run("CLIENT PAUSE 60000 WRITE"), Ok());
  EXPECT_EQ(Run("GET n"), Bulk("1"));
}

TEST_F(Admission, OnlyAScriptThatMayWriteWaitsOutAPause) {
  Run("CLIENT PAUSE 60000 WRITE");
  EXPECT_EQ(Run(Words{"EVAL", "#!lua flags=no-writes\nreturn 1", "0"}), Integer(1));
  EXPECT_EQ(Run("EVAL_RO 'return 2' 0"), Integer(2));
  const auto other = NewClient();
  other->Send("EVAL 'return 3' 0");
  EXPECT_EQ(other->TryReceive(), std::nullopt);
  Advance(60s);
  EXPECT_EQ(other->Receive(), Integer(3));
}

TEST_F(Admission, AReadDuringAPauseHidesADueKeyAndLeavesIt) {
  Run("SET k v PX 10");
  Run("CLIENT PAUSE 60000 WRITE");
  Advance(20ms);
  EXPECT_EQ(Run("GET k"), Nil());
  Sweep();
  EXPECT_EQ(Run("DBSIZE"), Integer(1));
  Run("CLIENT UNPAUSE");
  Sweep();
  EXPECT_EQ(Run("DBSIZE"), Integer(0));
}

TEST_F(Admission, ReplicaofTakesEffectWholeThoughItsMultiAborts) {
  Reopen("--maxmemory 32mb");
  Run("SETRANGE big 3999999 x");
  Run("MULTI");
  Run(Words{"REPLICAOF", "127.0.0.1", std::to_string(UnusedPort())});
  for (int i = 0; i < 10; ++i) Run("GET big");
  EXPECT_THAT(Run("EXEC").text, HasSubstr("maxmemory"));
  EXPECT_THAT(Run("CONFIG GET replicaof").elements.at(1).text, HasSubstr("127.0.0.1"));
  EXPECT_EQ(Run("ROLE").elements.at(0), Bulk("slave"));
  EXPECT_THAT(Run("SET k v").text, HasSubstr("READONLY"));
}

TEST_F(Admission, BitfieldNeedsPermissionToWriteOnlyIfItMight) {
  Run("ACL SETUSER reader on nopass +@all %R~*");
  Run("AUTH reader any");
  EXPECT_EQ(Run("BITFIELD k OVERFLOW SAT GET u8 0 GET u8 8"), Array({Integer(0), Integer(0)}));
  EXPECT_THAT(Run("BITFIELD k GET u8 0 SET u8 0 1").text, HasSubstr("NOPERM"));
}

}  // namespace
}  // namespace scoria
