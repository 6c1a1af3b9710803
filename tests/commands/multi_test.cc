#include "tests/support/command_test.h"

namespace scoria {
namespace {

class MultiTest : public CommandTest {
 protected:
  Value Exec(const Words& lines) {
    Run("MULTI");
    for (const std::string& line : lines) Run(line);
    return Run("EXEC");
  }
};

TEST_F(MultiTest, FailedCommandSparesTheOthers) {
  EXPECT_EQ(Exec({"SET a x", "INCR a", "INCR b"}),
            Array({Ok(), Err("ERR value is not an integer or out of range"), Integer(1)}));
  Reopen();
  EXPECT_EQ(Run("MGET a b"), BulkArray({"x", "1"}));
}

TEST_F(MultiTest, WholeDatabaseCommandsSeeTheTransactionsOwnWrites) {
  Run("SET old v");
  EXPECT_EQ(Exec({"SET a v", "KEYS *", "FLUSHDB", "SET b v", "SWAPDB 0 1", "SELECT 1", "DBSIZE", "KEYS *"}),
            Array({Ok(), BulkArray({"a", "old"}), Ok(), Ok(), Ok(), Ok(), Integer(1), BulkArray({"b"})}));
  EXPECT_EQ(Run("GET b"), Bulk("v"));
}

TEST_F(MultiTest, RestartOnAWorkerRunsNothingTwice) {
  Run("CONFIG SET set-max-listpack-entries 0");
  Run("SADD rows m");
  const auto listener = NewClient();
  listener->Run("SUBSCRIBE news");
  const int trips = client().trips_to_worker();
  EXPECT_EQ(Exec({"PUBLISH news once", "INCR n", "SMEMBERS rows"}), Array({Integer(1), Integer(1), BulkArray({"m"})}));
  EXPECT_EQ(client().trips_to_worker(), trips + 1);
  EXPECT_EQ(listener->Receive(), BulkArray({"message", "news", "once"}));
  EXPECT_EQ(listener->TryReceive(), std::nullopt);
}

TEST_F(MultiTest, WatchIsBrokenByAWriteExpiryFlushOrSwap) {
  const auto other = NewClient();
  for (const char* change : {"SET k w", "PEXPIRE k 1", "FLUSHALL", "SWAPDB 0 1", ""}) {
    Run("SET k v PX 100");
    Run("WATCH k");
    if (*change == '\0') Advance(101ms);
    else other->Run(change);
    EXPECT_EQ(Exec({"PING"}), NilArray()) << change;
  }
}

TEST_F(MultiTest, WatchHoldsThroughWhatLeavesTheKeyAlone) {
  Run("SET expired v PX 1");
  Advance(2ms);
  Run("WATCH expired absent");
  const auto other = NewClient();
  for (const char* line : {"SET other v", "DEL absent", "FLUSHDB", "SELECT 1", "SET absent v"}) other->Run(line);
  EXPECT_EQ(Exec({"PING"}), Array({Status("PONG")}));
}

TEST_F(MultiTest, TransactionTooLargeForTheBudgetWritesNothing) {
  Reopen("--maxmemory 32mb");
  Run("MULTI");
  for (int i = 0; i < 2000; ++i) Run({"SETRANGE", std::to_string(i), "8000", "x"});
  EXPECT_EQ(Run("EXEC"), Err("ERR the transaction would be larger than the 8388608 bytes that maxmemory allows"));
  EXPECT_EQ(Run("DBSIZE"), Integer(0));
}

}  // namespace
}  // namespace scoria
