#include <set>

#include "tests/support/command_test.h"

namespace scoria {
namespace {

class SetTest : public CommandTest {
 protected:
  // Adds `prefix` and each number from `first` up to `end`.
  void Fill(const std::string& key, int first, int end, const std::string& prefix = "m", const char* command = "SADD") {
    for (int batch = first; batch < end; batch += 1000) {
      Words words = {command, key};
      for (int i = batch; i < std::min(batch + 1000, end); ++i) words.push_back(prefix + std::to_string(i));
      ASSERT_EQ(Run(words).kind, Value::Kind::kInteger);
    }
  }
};

TEST_F(SetTest, IntegersStayInNumericOrderUntilAWordJoinsThem) {
  Run("SADD s 10 -3 9 -20 0");
  EXPECT_EQ(Run("OBJECT ENCODING s"), Bulk("intset"));
  Run("SADD s 007 1");
  EXPECT_EQ(Run("OBJECT ENCODING s"), Bulk("listpack"));
  Reopen();
  EXPECT_EQ(Run("SMEMBERS s"), BulkArray({"-20", "-3", "0", "9", "10", "007", "1"}));
}

TEST_F(SetTest, MemberGivenTwiceCountsOnceAtAnySize) {
  Fill("large", 0, 200);
  for (const std::string key : {"small", "large"}) {
    const int64_t size = Run({"SCARD", key}).integer;
    EXPECT_EQ(Run({"SADD", key, "oak", "elm", "oak"}), Integer(2));
    EXPECT_EQ(Run({"SREM", key, "elm", "elm"}), Integer(1));
    EXPECT_EQ(Run({"SCARD", key}), Integer(size + 1));
  }
}

TEST_F(SetTest, PoppingTakesEachMemberOnceAndThenTheKey) {
  Fill("s", 0, 300);
  EXPECT_EQ(Run("SPOP s 0"), Array({}));
  std::set<std::string> popped = {Run("SPOP s").text};
  for (const char* count : {"5", "200", "1000"}) {
    for (const Value& member : Run({"SPOP", "s", count}).elements) EXPECT_TRUE(popped.insert(member.text).second);
  }
  EXPECT_EQ(popped.size(), 300U);
  EXPECT_EQ(Run("EXISTS s"), Integer(0));
}

TEST_F(SetTest, StoreReplacesItsDestinationEvenIfThatIsASource) {
  Run("SADD a 1 2");
  Run("SADD b 2 3");
  Run("EXPIRE a 100");
  EXPECT_EQ(Run("SINTERSTORE a a b"), Integer(1));
  EXPECT_EQ(Run("SMEMBERS a"), BulkArray({"2"}));
  EXPECT_EQ(Run("TTL a"), Integer(-1));
  Run("SET text hello");
  EXPECT_EQ(Run("SDIFFSTORE text b b"), Integer(0));
  EXPECT_EQ(Run("EXISTS text"), Integer(0));
}

TEST_F(SetTest, CountsAgreeAcrossSmallAndLargeSets) {
  Fill("huge", 0, 3000);
  Fill("large", 2900, 3100);
  Fill("small", 3090, 3110);
  EXPECT_EQ(Run("SUNIONCARD 5 small huge missing large huge"), Integer(3110));
  EXPECT_EQ(Run("SDIFFCARD 3 large huge small"), Integer(90));
  EXPECT_EQ(Run("SDIFFCARD 2 huge large LIMIT 0"), Integer(2900));
  EXPECT_EQ(Run("SINTERCARD 2 huge large"), Integer(100));
  EXPECT_EQ(Run("SUNIONCARD 2 small huge LIMIT 25"), Integer(25));
  EXPECT_EQ(Run("SDIFFCARD 2 small large LIMIT 3"), Integer(3));
}

TEST_F(SetTest, ApproximateUnionIsWhatAHyperLogLogCounts) {
  Fill("a", 0, 3000);
  Fill("b", 2000, 5000);
  Fill("sketch", 0, 5000, "m", "PFADD");
  EXPECT_EQ(Run("SUNIONCARD 2 a b APPROX"), Run("PFCOUNT sketch"));
  EXPECT_EQ(Run("SUNIONCARD 2 a b LIMIT 4000 APPROX"), Integer(4000));
}

TEST_F(SetTest, CountingCommandsRefuseTheSameArguments) {
  Run("SET text hello");
  for (const std::string arguments : {" 0 a", " 3 a b", " 1 a LIMIT -1", " 1 a LIMIT", " 2 missing text"}) {
    const Value refusal = Run("SINTERCARD" + arguments);
    EXPECT_EQ(refusal.kind, Value::Kind::kError);
    EXPECT_EQ(Run("SUNIONCARD" + arguments), refusal);
    EXPECT_EQ(Run("SDIFFCARD" + arguments), refusal);
  }
  EXPECT_EQ(Run("SDIFFCARD 1 a APPROX"), Err("ERR syntax error"));
}

TEST_F(SetTest, UnionLargerThanMemoryIsStoredButNotSent) {
  Reopen("--maxmemory 32mb");
  const std::string padding(2000, 'p');
  Fill("a", 0, 10'000, padding);
  Fill("b", 8000, 18'000, padding);
  EXPECT_EQ(Run("SUNIONSTORE both a b"), Integer(18'000));
  EXPECT_EQ(Run("SUNION a b"), Err("ERR the reply would be larger than the 8388608 bytes that maxmemory allows"));
  Reopen();
  EXPECT_EQ(Run("SINTERCARD 2 both b"), Integer(10'000));
}

}  // namespace
}  // namespace scoria
