// What has been deleted does not slow the reads of what is left (invariant I14).
#include <fmt/core.h>

#include <set>

#include "server/commands/subsystems.h"
#include "storage/engine/engine.h"
#include "storage/engine/store.h"
#include "storage/maintenance/reclaimer.h"
#include "storage/rocks/tombstone_hints.h"
#include "tests/support/command_test.h"

namespace scoria {
namespace {

class TombstoneTest : public CommandTest {
 protected:
  // Runs a Lua statement for each `i` from `first` to `last`.
  void Repeat(int first, int last, std::string_view statement) {
    for (; first <= last; first += 2000) {
      const int end = std::min(last, first + 1999);
      ASSERT_EQ(Run({"EVAL", fmt::format("for i = {}, {} do {} end", first, end, statement), "0"}), Nil());
    }
  }

  // Also notes how many tombstones the command stepped over.
  Value RunCounting(std::string_view line) {
    const uint64_t before = server().store().caches().tombstones_skipped;
    Value reply = Run(line);
    skipped_ = server().store().caches().tombstones_skipped - before;
    return reply;
  }

  // Follows a scan to its end, and checks that no page does much work.
  std::multiset<std::string> ScanInBoundedPages(std::string_view command) {
    std::multiset<std::string> found;
    std::string cursor = "0";
    do {
      const Value page = RunCounting(fmt::format("{} {}", command, cursor));
      EXPECT_LT(skipped_, 9000U);
      cursor = page.elements.at(0).text;
      for (const Value& element : page.elements.at(1).elements) found.insert(element.text);
    } while (cursor != "0");
    return found;
  }

  uint64_t skipped_ = 0;
};

TEST_F(TombstoneTest, ASmallMapDoesNotWalkOverTheMembersThatItOnceHad) {
  struct Case {
    const char* add;
    const char* remove;
    const char* walk;
    size_t elements;
  };
  for (const Case& map : {Case{"'SADD', 'k', 'm' .. i", "'SREM', 'k', 'm' .. (i - 200)", "SSCAN", 200},
                          Case{"'HSET', 'k', 'm' .. i, i", "'HDEL', 'k', 'm' .. (i - 200)", "HSCAN", 400},
                          Case{"'ZADD', 'k', i, 'm' .. i", "'ZREM', 'k', 'm' .. (i - 200)", "ZSCAN", 400},
                          Case{"'ZADD', 'k', i, 'm' .. i", "'ZPOPMIN', 'k'", "ZSCAN", 400}}) {
    Run("CONFIG SET hash-max-listpack-entries 128");
    Repeat(1, 200, fmt::format("redis.call({})", map.add));
    Run("PEXPIRE k 5000");
    Repeat(201, 6200, fmt::format("redis.call({}) redis.call({})", map.add, map.remove));
    const Value page = RunCounting(fmt::format("{} k 0 COUNT 1000", map.walk));
    EXPECT_EQ(page.elements.at(1).elements.size(), map.elements) << map.remove;
    EXPECT_LT(skipped_, 2700U) << map.remove;
    EXPECT_EQ(Run("PTTL k"), Integer(5000));
    if (map.walk[0] == 'Z') {
      EXPECT_EQ(Run("ZRANGE k 199 199"), BulkArray({"m6200"}));
    }
    Run("DEL k");
  }
}

TEST_F(TombstoneTest, AHashThatShedsItsExpiredFieldsKeepsTheOthersDeadlines) {
  Run("CONFIG SET hash-max-listpack-entries 0");
  Run("HSETEX h PX 9000 FIELDS 1 late v");
  Repeat(1, 4000, "redis.call('HSETEX', 'h', 'PX', 10, 'FIELDS', 1, i, 'v')");
  Advance(1s);
  Sweep();
  EXPECT_EQ(RunCounting("HGETALL h"), BulkArray({"late", "v"}));
  EXPECT_LT(skipped_, 1100U);
  Advance(9s);
  Sweep();
  EXPECT_EQ(Run("DBSIZE"), Integer(0));
}

TEST_F(TombstoneTest, ARemovalDoesNotCopyAMapOfLongValues) {
  for (int i = 0; i < 20; ++i) Run({"HSET", "h", fmt::format("long{}", i), std::string(100'000, 'x')});
  Repeat(1, 2000, "redis.call('HSET', 'h', i, 1) redis.call('HDEL', 'h', i)");
  EXPECT_EQ(RowsIn("hash_fields"), 20);
}

TEST_F(TombstoneTest, TombstonesThatReadersKeepMeetingAreCompactedOnABusyServer) {
  Repeat(1, 10'000, "redis.call('SET', i, 1)");
  Repeat(2, 10'000, "redis.call('DEL', i)");
  Reclaimer& reclaimer = server().subsystems().reclaimer;
  EXPECT_FALSE(reclaimer.Step());
  for (int i = 0; i < 4; ++i) RunCounting("KEYS *");
  EXPECT_EQ(skipped_, 9999U);
  Run("SET 1 busy");
  EXPECT_TRUE(reclaimer.Step());
  EXPECT_EQ(RunCounting("KEYS *"), BulkArray({"1"}));
  EXPECT_EQ(skipped_, 0U);
}

TEST_F(TombstoneTest, APageOfScanEndsAmongExpiredOrDeletedKeys) {
  Repeat(1, 20'000, "redis.call('SET', 'k' .. i, 1, 'PX', 10)");
  Run("MSET a 1 k15000 1 z 1");
  Advance(1s);
  const Value page = Run("SCAN 0");
  EXPECT_NE(page.elements.at(0).text, "0");
  EXPECT_EQ(page.elements.at(1), BulkArray({"a"}));
  Sweep();
  EXPECT_EQ(ScanInBoundedPages("SCAN"), (std::multiset<std::string>{"a", "k15000", "z"}));

  // A script's own keys come in their turn, and not as soon as the stored ones pause.
  EXPECT_EQ(Run({"EVAL",
                 "redis.call('MSET', 'k1', 1, 'k9', 1) local cursor, all = '0', {} repeat "
                 "local page = redis.call('SCAN', cursor) cursor = page[1] "
                 "for _, key in ipairs(page[2]) do all[#all + 1] = key end until cursor == '0' return all",
                 "0"}),
            BulkArray({"a", "k1", "k15000", "k9", "z"}));
}

TEST_F(TombstoneTest, APageOfSscanEndsAmongRemovedMembers) {
  Repeat(1, 20'000, "redis.call('SADD', 's', 'm' .. i)");
  server().store().headroom().Set(Room::kInReserve);  // Which keeps the set from being copied.
  Repeat(4, 20'000, "redis.call('SREM', 's', 'm' .. i)");
  EXPECT_EQ(ScanInBoundedPages("SSCAN s"), (std::multiset<std::string>{"m1", "m2", "m3"}));
  EXPECT_EQ(RunCounting("SMEMBERS s").elements.size(), 3U);
  EXPECT_EQ(skipped_, 19'997U);
}

TEST_F(TombstoneTest, ScanEndsThoughNamesArriveAheadOfItFasterThanItReads) {
  Repeat(100'000, 100'199, "redis.call('SET', i, 1)");
  std::string cursor = "0";
  int next = 100'200;
  int pages = 0;
  do {
    cursor = Run({"SCAN", cursor}).elements.at(0).text;
    Repeat(next, next + 49, "redis.call('SET', i, 1) redis.call('DEL', i - 200)");
    next += 50;
  } while (cursor != "0" && ++pages < 200);
  EXPECT_EQ(cursor, "0");
}

}  // namespace
}  // namespace scoria
