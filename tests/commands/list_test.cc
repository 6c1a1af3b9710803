#include "storage/engine/engine.h"
#include "storage/engine/store.h"
#include "tests/support/command_test.h"

namespace scoria {
namespace {

using namespace std::string_literals;

class ListTest : public CommandTest {
 protected:
  // Pushes "0", "1" and so on, each padded to `bytes`.
  void Fill(const std::string& key, int elements, size_t bytes) {
    for (int i = 0; i < elements;) {
      Words command = {"RPUSH", key};
      for (; i < elements && command.size() < 1000; ++i) command.push_back(Element(i, bytes));
      ASSERT_EQ(Run(command), Integer(i));
    }
  }

  static std::string Element(int number, size_t bytes) {
    std::string element = std::to_string(number);
    element.resize(bytes, '.');
    return element;
  }
};

TEST_F(ListTest, ShortListIsOneRowWithTheBytesOfTheWorkedExample) {
  Run("RPUSH jobs wash dry");
  EXPECT_EQ(RowsIn("list_items"), 0);
  const Row row =
      server().store().engine().disk.Get(MetadataRowKey(server().store().engine().catalog.keyspace(0), "jobs"));
  EXPECT_EQ(row.value(), "\x01\x10\x10\x02"s + "\x00\x02\x00\x00\x00"s + "\x00\x04wash"s + "\x00\x03"s + "dry");
}

TEST_F(ListTest, RemovingAfterATrimLosesAndRepeatsNothing) {
  Run("RPUSH route x b a c a d b a y");
  Run("LTRIM route 1 -2");
  EXPECT_EQ(Run("LREM route -2 a"), Integer(2));
  EXPECT_EQ(Run("LREM route 1 b"), Integer(1));
  EXPECT_EQ(Run("LRANGE route 0 -1"), BulkArray({"a", "c", "d", "b"}));
  EXPECT_EQ(Run("LLEN route"), Integer(4));
}

TEST_F(ListTest, EveryWriteShowsInTheNextRead) {
  Fill("l", 100, 50);
  for (const char* write : {"RPUSHX l one", "LSET l -1 two", "LINSERT l AFTER two three", "LMOVE l l LEFT RIGHT"}) {
    const Value before = Run("LINDEX l -1");
    Run(write);
    EXPECT_NE(Run("LINDEX l -1"), before) << write;
  }
}

TEST_F(ListTest, IndexPastThirtyTwoBitsIsOutOfRange) {
  Run("RPUSH l a");
  EXPECT_EQ(Run("LSET l 4294967296 b"), Err("ERR index out of range"));
  EXPECT_EQ(Run("LINDEX l 4294967296"), Nil());
}

TEST_F(ListTest, RotatingAListOfOneKeepsItsDeadline) {
  Run("RPUSH l only");
  Run("EXPIRE l 100");
  EXPECT_EQ(Run("RPOPLPUSH l l"), Bulk("only"));
  EXPECT_EQ(Run("TTL l"), Integer(100));
}

TEST_F(ListTest, QueueLeavesNoRowsBehindAndStaysOffTheWorkers) {
  Fill("q", 200, 100);
  const int trips = client().trips_to_worker();
  for (int i = 0; i < 2000; ++i) {
    Run({"RPUSH", "q", Element(200 + i, 100)});
    ASSERT_EQ(Run("LPOP q"), Bulk(Element(i, 100)));
  }
  EXPECT_EQ(client().trips_to_worker(), trips);
  EXPECT_LE(RowsIn("list_items"), 21);
}

TEST_F(ListTest, TrimmingToAFewElementsKeepsThemAndTheDeadline) {
  Fill("l", 3000, 10);
  Run("EXPIRE l 100");
  EXPECT_EQ(Run("LTRIM l 1500 1501"), Ok());
  Reopen();
  EXPECT_EQ(Run("LRANGE l 0 -1"), BulkArray({Element(1500, 10), Element(1501, 10)}));
  EXPECT_EQ(Run("TTL l"), Integer(100));
}

TEST_F(ListTest, ListLargerThanMemoryIsTrimmedAndFilteredButNotReadWhole) {
  Reopen("--maxmemory 32mb");
  Fill("l", 120'000, 300);
  EXPECT_EQ(Run("LRANGE l 0 -1"), Err("ERR the reply would be larger than the 8388608 bytes that maxmemory allows"));
  EXPECT_EQ(Run("LTRIM l 100000 -2"), Ok());
  EXPECT_EQ(Run({"LREM", "l", "0", Element(100'000, 300)}), Integer(1));
  Reopen();
  EXPECT_EQ(Run("LLEN l"), Integer(19'998));
  EXPECT_EQ(Run("LINDEX l 0"), Bulk(Element(100'001, 300)));
  EXPECT_EQ(Run("LINDEX l -1"), Bulk(Element(119'998, 300)));
}

}  // namespace
}  // namespace scoria
