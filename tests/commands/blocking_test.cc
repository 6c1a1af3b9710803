#include "tests/support/command_test.h"

namespace scoria {
namespace {

class BlockingTest : public CommandTest {
 protected:
  std::unique_ptr<LocalClient> Blocked(std::string_view command) {
    std::unique_ptr<LocalClient> waiter = NewClient();
    last_id_ = std::to_string(waiter->Run("CLIENT ID").integer);
    waiter->Send(command);
    EXPECT_EQ(waiter->TryReceive(), std::nullopt) << command;
    return waiter;
  }

  std::string last_id_;
};

TEST_F(BlockingTest, TakesFromTheFirstKeyThatHasElementsWithoutWaiting) {
  Run("RPUSH b 1 2 3 4 5");
  EXPECT_EQ(Run("BLPOP a b 0"), BulkArray({"b", "1"}));
  EXPECT_EQ(Run("BRPOP a b 0"), BulkArray({"b", "5"}));
  EXPECT_EQ(Run("BRPOPLPUSH b a 0"), Bulk("4"));
  EXPECT_EQ(Run("BLMPOP 0 2 b a RIGHT COUNT 9"), Array({Bulk("b"), BulkArray({"3", "2"})}));
  Run("SET text v");
  EXPECT_EQ(Run("BLPOP none text a 0"), kWrongType);
}

TEST_F(BlockingTest, BadTimeoutOutranksAnElementThatIsThere) {
  Run("RPUSH l a");
  EXPECT_EQ(Run("BLPOP l -0.5"), Err("ERR timeout is negative"));
  EXPECT_EQ(Run("BLPOP l soon"), Err("ERR timeout is not a float or out of range"));
  EXPECT_EQ(Run("BLMOVE l m LEFT LEFT 1e18"), Err("ERR timeout is out of range"));
  EXPECT_EQ(Run("BLMPOP soon 0 l LEFT"), Err("ERR numkeys should be greater than 0"));
  EXPECT_EQ(Run("LLEN l"), Integer(1));
}

TEST_F(BlockingTest, FirstComeIsFirstServed) {
  const auto first = Blocked("BRPOP other jobs 0");
  const auto second = Blocked("BLMPOP 0 1 jobs LEFT COUNT 5");
  const auto third = Blocked("BLPOP jobs 0");
  EXPECT_EQ(Run("RPUSH jobs a b c"), Integer(3));
  EXPECT_EQ(first->Receive(), BulkArray({"jobs", "c"}));
  EXPECT_EQ(second->Receive(), Array({Bulk("jobs"), BulkArray({"a", "b"})}));
  EXPECT_EQ(third->TryReceive(), std::nullopt);
  Run("RPUSH jobs d");
  EXPECT_EQ(third->Receive(), BulkArray({"jobs", "d"}));
  EXPECT_EQ(Run("EXISTS jobs"), Integer(0));
}

TEST_F(BlockingTest, MovedElementWakesTheNextWaiter) {
  const auto last = Blocked("BLPOP done 0");
  const auto mover = Blocked("BLMOVE todo done LEFT RIGHT 0");
  Run("RPUSH todo job");
  EXPECT_EQ(mover->Receive(), Bulk("job"));
  EXPECT_EQ(last->Receive(), BulkArray({"done", "job"}));
}

TEST_F(BlockingTest, MoveToAKeyOfAnotherTypeLosesNothing) {
  const auto mover = Blocked("BRPOPLPUSH todo text 0");
  Run("SET text v");
  Run("RPUSH todo job");
  EXPECT_EQ(mover->Receive(), kWrongType);
  EXPECT_EQ(Run("LLEN todo"), Integer(1));
}

TEST_F(BlockingTest, TimeoutMayBeAFractionOfASecond) {
  const auto brief = Blocked("BLPOP jobs 0.0001");
  const auto patient = Blocked("BRPOP jobs 0.25");
  const auto endless = Blocked("BLPOP jobs 0");
  Advance(249ms);
  EXPECT_EQ(brief->Receive(), NilArray());
  EXPECT_EQ(patient->TryReceive(), std::nullopt);
  Advance(1ms);
  EXPECT_EQ(patient->Receive(), NilArray());
  Advance(24h);
  Run("RPUSH jobs a");
  EXPECT_EQ(endless->Receive(), BulkArray({"jobs", "a"}));
}

TEST_F(BlockingTest, WaitersForASortedSetIgnoreAList) {
  const auto lowest = Blocked("BZPOPMIN due 0");
  const auto highest = Blocked("BZPOPMAX other due 0");
  const auto rest = Blocked("BZMPOP 0 1 due MIN COUNT 5");
  const auto late = Blocked("BZPOPMIN due 1.5");
  Run("RPUSH due element");
  EXPECT_EQ(lowest->TryReceive(), std::nullopt);
  Run("ZADD new 1 a 2 b 3 c");
  Run("RENAME new due");
  EXPECT_EQ(lowest->Receive(), BulkArray({"due", "a", "1"}));
  EXPECT_EQ(highest->Receive(), BulkArray({"due", "c", "3"}));
  EXPECT_EQ(rest->Receive(), Array({Bulk("due"), Array({BulkArray({"b", "2"})})}));
  Advance(1500ms);
  EXPECT_EQ(late->Receive(), NilArray());
}

TEST_F(BlockingTest, ClientThatHasGoneTakesNothing) {
  Blocked("BLPOP jobs 0").reset();
  Run("RPUSH jobs a");
  EXPECT_EQ(Run("LLEN jobs"), Integer(1));
}

TEST_F(BlockingTest, AnotherClientCanEndTheWait) {
  const auto timed_out = Blocked("BLMOVE a b LEFT LEFT 0");
  EXPECT_EQ(Run({"CLIENT", "UNBLOCK", last_id_}), Integer(1));
  EXPECT_EQ(timed_out->Receive(), NilArray());
  const auto failed = Blocked("BLPOP a 0");
  EXPECT_EQ(Run({"CLIENT", "UNBLOCK", last_id_, "ERROR"}), Integer(1));
  EXPECT_EQ(failed->Receive(), Err("UNBLOCKED client unblocked via CLIENT UNBLOCK"));
  EXPECT_EQ(Run({"CLIENT", "UNBLOCK", last_id_}), Integer(0));
}

}  // namespace
}  // namespace scoria
