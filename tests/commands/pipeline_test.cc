// Requests that arrive together, and repeat a command on a key, share a transaction. No client may be able to tell.
#include <fmt/core.h>

#include "storage/engine/store.h"
#include "tests/support/command_test.h"
#include "tests/support/generator.h"

namespace scoria {
namespace {

class PipelineTest : public CommandTest {
 protected:
  PipelineTest() : CommandTest("--hash-max-listpack-entries 4 --zset-max-listpack-entries 4") {}

  static std::vector<Value> RunTogether(RedisClient& client, const std::vector<Words>& commands) {
    std::string bytes;
    for (const Words& command : commands) bytes += EncodeRequest(OwnedRequest(command).view());
    client.SendBytes(bytes);
    std::vector<Value> replies;
    for (size_t i = 0; i < commands.size(); ++i) replies.push_back(client.Receive());
    return replies;
  }

  uint64_t transactions() { return server().store().log().totals().transactions; }
};

TEST_F(PipelineTest, RepeatsCommitOnceAndFailAlone) {
  const uint64_t before = transactions();
  EXPECT_EQ(RunTogether(client(), {{"INCRBY", "n", "1"}, {"INCRBY", "n", "x"}, {"INCRBY", "n", "2"}, {"INCRBY", "n"}}),
            (std::vector{Integer(1), Err("ERR value is not an integer or out of range"), Integer(3),
                         Err("ERR wrong number of arguments for 'incrby' command")}));
  EXPECT_EQ(transactions() - before, 1U);
}

TEST_F(PipelineTest, AWaiterIsServedBetweenTwoPushes) {
  const auto waiter = NewClient();
  waiter->Send("BLPOP jobs 0");
  EXPECT_EQ(RunTogether(client(), {{"LPUSH", "jobs", "first"}, {"LPUSH", "jobs", "second"}}),
            (std::vector{Integer(1), Integer(1)}));
  EXPECT_EQ(waiter->Receive(), BulkArray({"jobs", "first"}));
}

// Reopening makes rows cold, so that some repeats must restart.
TEST_F(PipelineTest, RandomRunsAnswerAsTheyWouldOneByOne) {
  constexpr std::string_view kPatterns[] = {"HSET h $number $value", "HDEL h $number",    "HGET h $number",
                                            "ZADD z $index $number", "ZPOPMIN z",         "LPUSH l $value",
                                            "RPUSH l {$value}",      "RPOP l [$count]",   "XADD x * f $value",
                                            "APPEND s $value",       "INCRBY (n|h) $int", "GET s"};
  Words numbers;
  for (int i = 0; i < 300; ++i) numbers.push_back(fmt::format("{:040}", i));
  Generator generator(1, {{"number", numbers}, {"value", {"v", std::string(200, 'a'), std::string(3000, 'b')}}});
  for (int round = 0; round < 120; ++round) {
    if (round % 20 == 19) Reopen();
    const std::string_view pattern = kPatterns[generator.Below(std::size(kPatterns))];
    std::vector<Words> commands(1 + generator.Below(70));
    for (Words& command : commands) command = generator.Expand(pattern);
    Run("SELECT 0");
    const std::vector<Value> together = RunTogether(client(), commands);
    Run("SELECT 1");
    for (size_t i = 0; i < commands.size(); ++i) ASSERT_EQ(together[i], Run(commands[i])) << round << ' ' << pattern;
  }
}

}  // namespace
}  // namespace scoria
