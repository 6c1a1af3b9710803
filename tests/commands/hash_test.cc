#include <set>

#include "tests/support/command_test.h"

namespace scoria {
namespace {

class HashTest : public CommandTest {
 protected:
  void Fill(const std::string& key, int fields) {
    Words command = {"HSET", key};
    for (int i = 0; i < fields; ++i) command.insert(command.end(), {"f" + std::to_string(i), std::to_string(i)});
    ASSERT_EQ(Run(command), Integer(fields));
  }
};

TEST_F(HashTest, SmallHashKeepsTheOrderOfInsertionInOneRow) {
  ASSERT_EQ(Run("HSET cart pears 3 apples 1 pears 4"), Integer(2));
  Reopen();
  EXPECT_EQ(Run("HGETALL cart"), BulkArray({"pears", "4", "apples", "1"}));
  EXPECT_EQ(Run("OBJECT ENCODING cart"), Bulk("listpack"));
  EXPECT_EQ(RowsIn("hash_fields"), 0);
}

TEST_F(HashTest, GetsARowForEachFieldWhenItHasManyOrIsLarge) {
  Fill("many", 128);
  EXPECT_EQ(Run("OBJECT ENCODING many"), Bulk("listpack"));
  Run("HSET many one more");
  Run({"HSET", "long", "f", std::string(65, 'x')});
  EXPECT_EQ(Run("OBJECT ENCODING many"), Bulk("hashtable"));
  EXPECT_EQ(Run("OBJECT ENCODING long"), Bulk("hashtable"));
  EXPECT_EQ(RowsIn("hash_fields"), 129);
  Run({"HSET", "long", "g", std::string(9000, 'x')});
  EXPECT_EQ(RowsIn("hash_fields"), 131);
}

TEST_F(HashTest, LoweringTheThresholdHarmsNoOldRow) {
  Fill("h", 100);
  Reopen("--hash-max-listpack-entries 4");
  EXPECT_EQ(Run("HGET h f99"), Bulk("99"));
  EXPECT_EQ(Run("HSET h f100 100"), Integer(1));
  EXPECT_EQ(Run("HMGET h f0 f100"), BulkArray({"0", "100"}));
}

TEST_F(HashTest, FailedCommandLeavesNoTrace) {
  Run("HSET cart apples 1");
  const Value refusal = Run({"HSET", "cart", "apples", "9", std::string((8 << 20) + 1, 'f'), "v"});
  EXPECT_EQ(refusal, Err("ERR a key or member may be at most 8388608 bytes long"));
  Reopen();
  EXPECT_EQ(Run("HGETALL cart"), BulkArray({"apples", "1"}));
}

TEST_F(HashTest, ScanCursorSurvivesWritesAndARestart) {
  Fill("h", 1000);
  std::multiset<std::string> seen;
  std::string cursor = "0";
  int pages = 0;
  do {
    const Value page = Run({"HSCAN", "h", cursor, "MATCH", "f*", "COUNT", "50", "NOVALUES"});
    cursor = page.elements.at(0).text;
    ASSERT_LT(std::stoull(cursor), uint64_t{1} << 53);
    for (const Value& field : page.elements.at(1).elements) seen.insert(field.text);
    Run({"HSET", "h", "new" + cursor, "v"});
    if (++pages == 5) Reopen();
  } while (cursor != "0");
  EXPECT_EQ(seen.size(), 1000U);
  EXPECT_EQ(std::set(seen.begin(), seen.end()).size(), 1000U);
}

TEST_F(HashTest, RandomPicksFromALargeHashReachEveryField) {
  Fill("h", 200);
  const Words repeated = SortedTexts(Run("HRANDFIELD h -20000"));
  EXPECT_EQ(std::set(repeated.begin(), repeated.end()).size(), 200U);
  for (const size_t count : {5U, 150U}) {
    const Words distinct = SortedTexts(Run({"HRANDFIELD", "h", std::to_string(count)}));
    EXPECT_EQ(std::set(distinct.begin(), distinct.end()).size(), count);
  }
}

TEST_F(HashTest, ReplyLargerThanTheBudgetIsRefusedByName) {
  Reopen("--maxmemory 32mb");
  for (int i = 0; i < 9; ++i) Run({"HSET", "h", std::to_string(i), std::string(1 << 20, 'v')});
  EXPECT_EQ(Run("HGETALL h"), Err("ERR the reply would be larger than the 8388608 bytes that maxmemory allows"));
  EXPECT_EQ(Run("HLEN h"), Integer(9));
}

}  // namespace
}  // namespace scoria
