// Invariant I15. With 32 MB, the pool is 4 MB, a reply or a transaction may take 8 MB, and a script 4 MB.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "server/app/background_jobs.h"
#include "tests/support/command_test.h"

namespace scoria {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

constexpr int64_t kMb = 1 << 20;

class MemoryTest : public CommandTest {
 protected:
  MemoryTest() : CommandTest("--maxmemory 32mb --loglevel nothing") {}

  int64_t Info(std::string_view field) { return std::stoll(InfoField(Run("INFO"), field)); }
  int64_t Held() { return Info("mem_clients_normal"); }
  Value Eval(const std::string& script) { return Run({"EVAL", script, "0"}); }

  // Each has sent the command, and has read nothing.
  std::vector<std::unique_ptr<LocalClient>> Senders(int count, std::string_view command) {
    std::vector<std::unique_ptr<LocalClient>> clients(count);
    for (auto& client : clients) (client = NewClient())->Send(command);
    return clients;
  }
};

TEST_F(MemoryTest, AnIdleClientHoldsNothingOfItsLastRequest) {
  const std::string value(60'000, 'v');
  const auto clients = Senders(20, "PING");
  for (const auto& client : clients) {
    client->Receive();
    client->Run({"SET", "k", value});
    client->Run("GET k");
  }
  EXPECT_EQ(Held(), 0);
}

TEST_F(MemoryTest, AMessageIsHeldOnceForAllItsSubscribers) {
  const auto clients = Senders(50, "SUBSCRIBE news");
  for (const auto& client : clients) client->Receive();
  const std::string message(kMb, 'm');
  ASSERT_EQ(Run({"PUBLISH", "news", message}), Integer(50));
  EXPECT_THAT(Held(), testing::AllOf(testing::Ge(kMb), testing::Lt(2 * kMb)));
  for (const auto& client : clients) EXPECT_TRUE(client->Receive() == BulkArray({"message", "news", message}));
  EXPECT_LT(Held(), kMb / 16);
}

TEST_F(MemoryTest, AFloodedSubscriberIsClosedBeforeItHasStalled) {
  Run({"CONFIG", "SET", "client-output-buffer-limit", "pubsub 0 0 0"});  // Only the budget limits it.
  auto deaf = Senders(1, "SUBSCRIBE news");
  for (int i = 0; i < 300; ++i) Run({"PUBLISH", "news", std::string(100'000, 'm')});
  deaf.clear();
  EXPECT_EQ(Info("client_output_buffer_limit_disconnections"), 1);
  EXPECT_EQ(Info("evicted_clients"), 0);
}

TEST_F(MemoryTest, LargeRepliesWaitTheirTurnAndSmallOnesDoNot) {
  Run("SETRANGE k 2999999 x");
  const auto clients = Senders(10, "GET k");
  EXPECT_EQ(Info("clients_waiting_for_memory"), 8);
  EXPECT_LT(Held(), 7 * kMb);
  EXPECT_EQ(Run("STRLEN k"), Integer(3'000'000));
  for (const auto& client : clients) EXPECT_EQ(client->Receive().text.size(), 3'000'000U);
  EXPECT_EQ(Held(), 0);
}

TEST_F(MemoryTest, AWriteThatWaitsForMemoryHappensOnce) {
  Run("SETRANGE k 2999999 x");
  auto hogs = Senders(2, "GET k");
  const auto writer = NewClient();
  writer->Send({"EVAL", "redis.call('INCR', 'n') return #redis.call('GET', 'k')", "0"});
  EXPECT_EQ(writer->TryReceive(), std::nullopt);
  EXPECT_EQ(Run("GET n"), Nil());
  hogs.clear();
  EXPECT_EQ(writer->Receive(), Integer(3'000'000));
  EXPECT_EQ(Run("GET n"), Bulk("1"));
}

TEST_F(MemoryTest, OnlyAClientThatHoldsOthersUpIsClosed) {
  Run("SETRANGE k 2999999 x");
  const auto stalled = NewClient();
  stalled->SendBytes("*2\r\n$4\r\nECHO\r\n$4000000\r\n" + std::string(3'000'000, 'x'));
  const auto wait_a_minute = [&] {
    server().jobs().TendClients();
    Advance(60s);
    server().jobs().TendClients();
  };
  wait_a_minute();
  EXPECT_EQ(Info("evicted_clients"), 0);
  const auto readers = Senders(2, "GET k");
  wait_a_minute();
  EXPECT_EQ(Info("evicted_clients"), 1);
  for (const auto& reader : readers) EXPECT_EQ(reader->Receive().text.size(), 3'000'000U);
}

TEST_F(MemoryTest, NamesAreRefusedPastTheirShareButAFewAlwaysFit) {
  for (const std::string command : {"WATCH", "SUBSCRIBE", "PSUBSCRIBE", "SSUBSCRIBE"}) {
    const auto hoarder = NewClient();
    Value reply;
    for (int i = 0; i < 10; ++i) reply = hoarder->Run({command, std::string(kMb, 'n') + std::to_string(i)});
    EXPECT_THAT(reply.text, StartsWith("OOM the names")) << command;
    EXPECT_THAT(Run({"BLPOP", std::string(2 * kMb, 'n'), "0"}).text, StartsWith("OOM the names"));
    EXPECT_NE(NewClient()->Run({command, "ordinary"}).kind, Value::Kind::kError);
  }
  EXPECT_EQ(Held(), 0);
}

TEST_F(MemoryTest, AScriptCannotMultiplyAValuePastItsLimit) {
  const std::string many = "local t, s = {}, ('x'):rep(2^20) for i = 1, 150 do t[i] = s end ";
  EXPECT_THAT(Eval(many + "redis.call('RPUSH', 'l', unpack(t))").text, HasSubstr("that maxmemory allows a script"));
  EXPECT_EQ(Eval(many + "redis.log(redis.LOG_DEBUG, unpack(t)) return 1"), Integer(1));
  for (const char* const setting : {"false, 0", "false, 2, 2^31 - 1", "false, 2^30"}) {
    EXPECT_THAT(Eval(fmt::format("cjson.encode_sparse_array({}) return cjson.encode({{[1e9] = 1}})", setting)).text,
                HasSubstr("the JSON would be larger"));
  }
  Run("SCRIPT FLUSH");
  EXPECT_THAT(Eval("return cjson.encode({[2e9] = 1})").text, HasSubstr("excessively sparse"));
  EXPECT_EQ(Eval("cjson.encode_sparse_array(true) return cjson.encode({[2e9] = 1})"), Bulk(R"({"2000000000":1})"));
  EXPECT_THAT(Eval("return cjson.encode(('\\0'):rep(2^20))").text, HasSubstr("the JSON would be larger"));
}

TEST_F(MemoryTest, AScriptsGarbageDoesNotCountAgainstIt) {
  EXPECT_EQ(Eval("local live = {} for i = 1, 36 do live[i] = ('x'):rep(1e5) .. i end "
                 "for i = 1, 300 do local garbage = live[1] .. i end return #live"),
            Integer(36));
}

TEST_F(MemoryTest, EvalRunsWhenScriptLoadHasTakenAllTheRoom) {
  for (size_t bytes = kMb; bytes > 0; bytes /= 2) {
    for (int i = 0; Run({"SCRIPT", "LOAD", fmt::format("return {}{:{}}", i, "", bytes)}).kind == Value::Kind::kBulk;)
      ++i;
  }
  EXPECT_EQ(Eval("return 'a script that is new'"), Bulk("a script that is new"));
}

TEST_F(MemoryTest, ManySmallLibrariesAreRefusedForTheirInterpreters) {
  Value reply;
  for (int i = 0; i < 1000 && reply.kind != Value::Kind::kError; ++i) {
    reply =
        Run({"FUNCTION", "LOAD", fmt::format("#!lua name=l{0}\nredis.register_function('f{0}', function() end)", i)});
  }
  EXPECT_THAT(reply.text, StartsWith("ERR loaded libraries would take more"));
}

TEST_F(MemoryTest, APausedClientHasNotStalled) {
  Run("SETRANGE k 2999999 x");
  Run("CLIENT PAUSE 999999 WRITE");
  const auto writer = NewClient();
  writer->Send({"SET", "large", std::string(3'000'000, 'x')});
  const auto readers = Senders(2, "GET k");
  for (int i = 0; i < 2; ++i, Advance(60s)) server().jobs().TendClients();
  EXPECT_EQ(Info("evicted_clients"), 0);
}

TEST_F(MemoryTest, ABudgetUnderTheMinimumRunsAtTheMinimum) {
  Reopen("--maxmemory 1mb");
  EXPECT_EQ(Info("maxmemory"), 32 * kMb);
  EXPECT_EQ(Run("CONFIG SET maxmemory 2mb"), Ok());
  EXPECT_EQ(Run("CONFIG GET maxmemory"), BulkArray({"maxmemory", "2097152"}));
  EXPECT_EQ(Info("maxmemory"), 32 * kMb);
}

TEST_F(MemoryTest, MatchingALongChannelLeavesTheNetworkThread) {
  const auto listener = NewClient();
  listener->Run({"PSUBSCRIBE", "*?" + std::string(12'000, 'a') + "b*"});
  EXPECT_EQ(Run({"PUBLISH", std::string(24'000, 'a') + 'b', "m"}), Integer(1));
  EXPECT_EQ(client().trips_to_worker(), 1);
}

}  // namespace
}  // namespace scoria
