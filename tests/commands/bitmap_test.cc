#include "tests/support/command_test.h"

namespace scoria {
namespace {

using BitmapTest = CommandTest;

TEST_F(BitmapTest, EveryCommandNumbersBitsFromTheMostSignificant) {
  for (const char* offset : {"0", "3", "14"}) Run({"SETBIT", "b", offset, "1"});
  EXPECT_EQ(Run("GET b"), Bulk("\x90\x02"));
  EXPECT_EQ(Run("BITFIELD b GET u4 0 GET i8 0 GET u3 13"), Array({Integer(9), Integer(-112), Integer(2)}));
  EXPECT_EQ(Run("BITPOS b 1 1 -1 BIT"), Integer(3));
  EXPECT_EQ(Run("BITCOUNT b 3 14 BIT"), Integer(2));
}

TEST_F(BitmapTest, HugeSparseBitmapCostsOnlyItsChunks) {
  EXPECT_EQ(Run("SETBIT far 4294967295 1"), Integer(0));
  EXPECT_EQ(RowsIn("string_chunks"), 1);
  Run("SETBIT near 5 1");
  EXPECT_EQ(Run("BITOP OR both far near"), Integer(512 << 20));
  EXPECT_EQ(RowsIn("string_chunks"), 3);
  Reopen();
  EXPECT_EQ(Run("BITCOUNT both"), Integer(2));
  EXPECT_EQ(Run("BITPOS both 1 1"), Integer(4294967295));
  EXPECT_EQ(Run("BITPOS both 0 -1 -1 BIT"), Integer(-1));
}

TEST_F(BitmapTest, ResultLargerThanMemoryIsBuiltOnDisk) {
  Reopen("--maxmemory 32mb");
  Run("SETBIT b 335544319 1");
  EXPECT_EQ(Run("BITOP NOT b b"), Integer(40 << 20));
  EXPECT_EQ(Run("BITCOUNT b"), Integer(335544319));
  EXPECT_EQ(Run("BITPOS b 0"), Integer(335544319));
}

TEST_F(BitmapTest, BitsOfAnExpiredValueDoNotShowThrough) {
  Run({"SET", "b", std::string(20'000, '\xff'), "PX", "10"});
  Advance(11ms);
  EXPECT_EQ(Run("SETBIT b 100000 1"), Integer(0));
  EXPECT_EQ(Run("BITCOUNT b"), Integer(1));
  EXPECT_EQ(Run("TTL b"), Integer(-1));
}

TEST_F(BitmapTest, FieldsOverflowAsAsked) {
  EXPECT_EQ(Run("BITFIELD b SET i64 1 -9223372036854775808 INCRBY i64 1 -1"), Array({Integer(0), Integer(INT64_MAX)}));
  EXPECT_EQ(Run("BITFIELD b OVERFLOW FAIL INCRBY i64 1 1 OVERFLOW SAT INCRBY u8 #20 -9223372036854775808"),
            Array({Nil(), Integer(0)}));
  EXPECT_EQ(Run("BITFIELD b GET i64 #9223372036854775807"), Err("ERR bit offset is not an integer or out of range"));
}

}  // namespace
}  // namespace scoria
