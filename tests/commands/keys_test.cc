#include <set>

#include "tests/support/command_test.h"

namespace scoria {
namespace {

class KeysTest : public CommandTest {
 protected:
  void FillHash(const std::string& key, int fields) {
    Words command = {"HSET", key};
    for (int i = 0; i < fields; ++i) command.insert(command.end(), {std::to_string(i), "v"});
    ASSERT_EQ(Run(command), Integer(fields));
  }
};

TEST_F(KeysTest, KeyLivesThroughTheMillisecondOfItsDeadline) {
  Run("SET hits 4821 PX 50");
  Advance(50ms);
  EXPECT_EQ(Run("PTTL hits"), Integer(0));
  Advance(1ms);
  EXPECT_EQ(Run("KEYS *"), Array({}));
  EXPECT_EQ(Run("INCRBY hits 0"), Integer(0));
  EXPECT_EQ(Run("TTL hits"), Integer(-1));
}

TEST_F(KeysTest, KeyThatNobodyReadsExpiresAndCompactionRemovesItsRows) {
  FillHash("expiring", 1000);
  FillHash("deleted", 1000);
  FillHash("kept", 200);
  Run("EXPIRE expiring 10");
  Run("DEL deleted");
  Reopen();
  Advance(10s);
  Sweep();
  EXPECT_EQ(Run("DBSIZE"), Integer(2));
  Advance(1ms);
  Sweep();
  EXPECT_EQ(Run("DBSIZE"), Integer(1));
  EXPECT_EQ(InfoField(Run("INFO stats"), "expired_keys"), "1");

  EXPECT_EQ(Run("COMPACT"), Ok());
  EXPECT_EQ(RowsIn("hash_fields"), 200);
  EXPECT_EQ(RowsIn("metadata"), 1);
  EXPECT_EQ(RowsIn("expiry"), 0);
}

TEST_F(KeysTest, DeadlineThatMovesIsStillMet) {
  Run("SET later v EX 10");
  Run("SET sooner v EX 1000");
  Run("EXPIRE later 100");
  Advance(11s);
  Sweep();
  Run("EXPIRE sooner 1");
  EXPECT_EQ(RowsIn("expiry"), 2);
  Advance(2s);
  Sweep();
  EXPECT_EQ(Run("DBSIZE"), Integer(1));
  Advance(90s);
  Sweep();
  EXPECT_EQ(Run("DBSIZE"), Integer(0));
}

TEST_F(KeysTest, DeadlineFollowsAKeyThroughRenameMoveAndSwap) {
  Run("SET a v EX 10");
  Run("RENAME a b");
  Run("MOVE b 1");
  Run("SWAPDB 1 2");
  EXPECT_EQ(InfoField(Run("INFO keyspace"), "db2"), "keys=1,expires=1,avg_ttl=10000");
  Advance(11s);
  Sweep();
  EXPECT_EQ(Run("INFO keyspace"), Bulk("# Keyspace\r\n"));
}

TEST_F(KeysTest, FlushSparesAnObjectThatMovedOut) {
  FillHash("moved", 300);
  FillHash("flushed", 500);
  Run("EXPIRE flushed 100");
  Run("MOVE moved 1");
  Run("FLUSHDB");
  Run("COMPACT");
  Reopen();
  EXPECT_EQ(RowsIn("hash_fields"), 300);
  EXPECT_EQ(RowsIn("expiry"), 0);
  Run("SELECT 1");
  EXPECT_EQ(Run("HGET moved 299"), Bulk("v"));
}

TEST_F(KeysTest, ScanReturnsEveryKeyThatStaysWhileOthersComeAndGo) {
  for (int i = 0; i < 500; ++i) Run({"MSET", "stays:" + std::to_string(i), "v", "goes:" + std::to_string(i), "v"});
  std::set<std::string> seen;
  std::string cursor = "0";
  for (int step = 0; step == 0 || cursor != "0"; ++step) {
    const Value page = Run({"SCAN", cursor, "MATCH", "*ys:*", "COUNT", "17"});
    cursor = page.elements.at(0).text;
    for (const Value& key : page.elements.at(1).elements) seen.insert(key.text);
    Run({"RENAME", "goes:" + std::to_string(step), "new:" + std::to_string(step)});
  }
  EXPECT_EQ(seen.size(), 500U);
  EXPECT_EQ(Run("SCAN 0 MATCH stays:49? COUNT 11").elements.at(1).elements.size(), 10U);
  EXPECT_EQ(Run("SCAN 12345"), Err("ERR invalid cursor"));
}

TEST_F(KeysTest, RandomKeyReachesAllOfALargeDatabase) {
  for (int i = 0; i < 300; ++i) Run({"SET", "user:" + std::to_string(i), "v"});
  std::set<std::string> seen;
  for (int i = 0; i < 1500; ++i) seen.insert(Run("RANDOMKEY").text);
  EXPECT_GT(seen.size(), 170U);
}

TEST_F(KeysTest, IdleTimeCountsUsesButNotLooks) {
  Run("SET k v");
  Advance(5s);
  Run("TTL k");
  EXPECT_EQ(Run("OBJECT IDLETIME k"), Integer(5));
  Run("GET k");
  EXPECT_EQ(Run("OBJECT IDLETIME k"), Integer(0));
  EXPECT_EQ(Run("OBJECT FREQ k"), Integer(6));
}

TEST_F(KeysTest, LongestKeyWorksAndALongerOneIsRefused) {
  const std::string key(8 << 20, 'k');
  EXPECT_EQ(Run({"SET", key, "v"}), Ok());
  Reopen();
  EXPECT_EQ(Run({"GET", key}), Bulk("v"));
  EXPECT_EQ(Run({"SET", key + "k", "v"}), Err("ERR a key or member may be at most 8388608 bytes long"));
}

TEST_F(KeysTest, EditOfALongStringTouchesOneChunk) {
  EXPECT_EQ(Run("SETRANGE sparse 536870911 x"), Integer(536870912));
  EXPECT_EQ(RowsIn("string_chunks"), 1);
  EXPECT_EQ(Run("GETRANGE sparse -2 -1"), Bulk(std::string("\0x", 2)));
  EXPECT_EQ(Run("APPEND sparse y"), Err("ERR string exceeds maximum allowed size (proto-max-bulk-len)"));
  EXPECT_EQ(Run("GET sparse"), Err("ERR the reply would be larger than the 125829120 bytes that maxmemory allows"));
}

}  // namespace
}  // namespace scoria
