#include "encoding/metadata.h"
#include "storage/engine/engine.h"
#include "storage/engine/store.h"
#include "tests/support/command_test.h"

namespace scoria {
namespace {

using namespace std::string_literals;

class SortedSetTest : public CommandTest {
 protected:
  // Member i has the score i.
  void Fill(const std::string& key, int members, size_t bytes) {
    for (int i = 0; i < members;) {
      Words command = {"ZADD", key};
      for (; i < members && command.size() < 200; ++i)
        command.insert(command.end(), {std::to_string(i), Member(i, bytes)});
      ASSERT_EQ(Run(command), Integer(command.size() / 2 - 1));
    }
  }

  static std::string Member(int number, size_t bytes) {
    std::string member = std::to_string(number);
    member.resize(bytes, '.');
    return member;
  }

  std::string PayloadOf(std::string_view key) {
    server().store().log().WaitUntilAllApplied();
    const Row row =
        server().store().engine().disk.Get(MetadataRowKey(server().store().engine().catalog.keyspace(0), key));
    return std::string(DecodeMetadata(row.value()).payload);
  }
};

// Each story holds for a packed set, and for one with a tree.
class EitherSortedSetTest : public SortedSetTest, public testing::WithParamInterface<const char*> {
 protected:
  EitherSortedSetTest() { Run({"CONFIG", "SET", "zset-max-listpack-entries", GetParam()}); }
};
INSTANTIATE_TEST_SUITE_P(Backings, EitherSortedSetTest, testing::Values("128", "0"));

TEST_P(EitherSortedSetTest, MemberGivenTwiceCountsOnce) {
  EXPECT_EQ(Run("ZADD race 3 ada 1 bo 2 ada"), Integer(2));
  EXPECT_EQ(Run("ZRANGE race 0 -1 WITHSCORES"), BulkArray({"bo", "1", "ada", "2"}));
  EXPECT_EQ(Run("ZREM race bo bo"), Integer(1));
  EXPECT_EQ(Run("ZUNION 2 race race WITHSCORES"), BulkArray({"ada", "4"}));
  EXPECT_EQ(Run("ZCARD race"), Integer(1));
}

TEST_P(EitherSortedSetTest, LimitOfZeroIsNothingAndANegativeOneIsEverything) {
  Run("ZADD z 1 a 1 b 1 c");
  EXPECT_EQ(Run("ZRANGE z 0 9 BYSCORE LIMIT 0 0"), Array({}));
  EXPECT_EQ(Run("ZREVRANGEBYLEX z + - LIMIT 1 0"), Array({}));
  EXPECT_EQ(Run("ZREVRANGEBYSCORE z 9 0 LIMIT 1 -7"), BulkArray({"b", "a"}));
  EXPECT_EQ(Run("ZPOPMIN z 0"), Array({}));
}

TEST_P(EitherSortedSetTest, EmptyRangesAndBadOptionsRemoveNothing) {
  Run("ZADD z 1 a 2 b 3 c");
  for (const char* command : {"ZREMRANGEBYRANK z -9 -4", "ZREMRANGEBYRANK z 2 1", "ZREMRANGEBYRANK z 3 7",
                              "ZREMRANGEBYSCORE z (2 (2", "ZREMRANGEBYLEX z + -"}) {
    EXPECT_EQ(Run(command), Integer(0)) << command;
  }
  EXPECT_EQ(Run("ZDIFFSTORE z 0 z"), Err("ERR at least 1 input key is needed for 'zdiffstore' command"));
  EXPECT_EQ(Run("ZRANGESTORE z z 0 -1 LIMIT 5 2"),
            Err("ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX"));
  EXPECT_EQ(Run("ZCARD z"), Integer(3));
}

TEST_P(EitherSortedSetTest, StoringReplacesTheDestinationAndItsDeadline) {
  Run("ZADD source 1 a 2 b");
  Run("ZADD copy 7 old");
  Run("EXPIRE copy 100");
  EXPECT_EQ(Run("ZRANGESTORE copy source -1 -1"), Integer(1));
  EXPECT_EQ(Run("ZRANGE copy 0 -1"), BulkArray({"b"}));
  EXPECT_EQ(Run("TTL copy"), Integer(-1));
  Run("SET text v");
  EXPECT_EQ(Run("ZINTERSTORE text 2 source missing"), Integer(0));
  EXPECT_EQ(Run("EXISTS text"), Integer(0));
}

TEST_P(EitherSortedSetTest, NamesInOrderCanBeSearchedWhateverTheirScores) {
  Run("ZADD z 1 ant 2 bee 2 cat 5 dog");
  EXPECT_EQ(Run("ZRANGEBYLEX z (ant [cat"), BulkArray({"bee", "cat"}));
}

TEST_F(SortedSetTest, ScoresHaveRedisDigitsEvenWhereShorterOnesWouldDo) {
  Run("ZADD z 6.93e-21 a 1.43e22 b 0.1 c 1e-7 d 1e20 e");
  EXPECT_EQ(Run("ZMSCORE z a b c d e"),
            BulkArray({"6.929999999999999e-21", "14300000000000001000000", "0.1", "1e-7", "1e+20"}));
}

TEST_F(SortedSetTest, StoresTheBytesOfTheWorkedExample) {
  const std::string one = "\xbf\xf0\0\0\0\0\0\0"s;
  const std::string minus_two = "\x3f\xff\xff\xff\xff\xff\xff\xff"s;
  Run("ZADD small 1 jo -2 li");
  EXPECT_EQ(PayloadOf("small"), "\x02li\x08" + minus_two + "\x02jo\x08" + one);
  Run("CONFIG SET zset-max-listpack-entries 0");
  Run("ZADD large 1 jo -2 li");
  EXPECT_EQ(PayloadOf("large"), "\0\x02\0\0\0\x14"s + minus_two + "li\0\x14"s + one + "jo\0"s);
  EXPECT_EQ(RowsIn("zset_members"), 2);
}

TEST_F(SortedSetTest, RanksAndRangesOfALargeSetStayOffTheWorkers) {
  Fill("z", 5000, 20);
  const int trips = client().trips_to_worker();
  EXPECT_EQ(Run({"ZRANK", "z", Member(4321, 20)}), Integer(4321));
  EXPECT_EQ(Run("ZCOUNT z (10 4000"), Integer(3990));
  EXPECT_EQ(Run("ZRANGE z 0 +inf BYSCORE LIMIT 4500 1"), BulkArray({Member(4500, 20)}));
  EXPECT_EQ(Run("ZPOPMAX z"), BulkArray({Member(4999, 20), "4999"}));
  EXPECT_EQ(client().trips_to_worker(), trips);
}

TEST_F(SortedSetTest, SetLargerThanMemoryIsCombinedSortedAndTrimmed) {
  Reopen("--maxmemory 32mb");
  Fill("z", 4000, 10'000);
  EXPECT_EQ(Run("ZRANGE z 0 -1"), Err("ERR the reply would be larger than the 8388608 bytes that maxmemory allows"));
  EXPECT_EQ(Run("ZUNIONSTORE twice 1 z WEIGHTS 2"), Integer(4000));
  EXPECT_EQ(Run("SORT z ALPHA DESC LIMIT 1 1"), BulkArray({Member(998, 10'000)}));
  EXPECT_EQ(Run("ZREMRANGEBYRANK z 1 2000"), Integer(2000));
  Run("EXPIRE z 100");
  EXPECT_EQ(Run("ZREMRANGEBYRANK z 1 -2"), Integer(1998));
  EXPECT_EQ(Run("TTL z"), Integer(100));
  Reopen();
  EXPECT_EQ(Run({"ZRANK", "twice", Member(3000, 10'000), "WITHSCORE"}), Array({Integer(3000), Bulk("6000")}));
  EXPECT_EQ(Run("ZRANGE z 0 -1"), BulkArray({Member(0, 10'000), Member(3999, 10'000)}));
}

TEST_F(SortedSetTest, SearchFindsPlacesAcrossTheDateLine) {
  Run("GEOADD islands 179.9 -16.8 east -179.95 -16.8 west 170 -16.8 far");
  EXPECT_EQ(Run("GEOSEARCH islands FROMLONLAT 179.99 -16.8 BYRADIUS 50 km ASC"), BulkArray({"west", "east"}));
  EXPECT_EQ(Run("GEOSEARCH islands FROMMEMBER east BYBOX 100 1 km DESC"), BulkArray({"west", "east"}));
}

TEST_F(SortedSetTest, SortReadsWeightsAndValuesFromOtherKeys) {
  Run("ZADD ids 1 a 2 b 3 c");
  Run("MSET weight:a 30 weight:b 10");
  Run("HSET user:b name Bo");
  EXPECT_EQ(Run("SORT ids BY weight:* LIMIT 0 2 GET # GET user:*->name"),
            Array({Bulk("c"), Nil(), Bulk("b"), Bulk("Bo")}));
  EXPECT_EQ(Run("SORT ids BY nosort DESC STORE ids"), Integer(3));
  EXPECT_EQ(Run("LRANGE ids 0 -1"), BulkArray({"c", "b", "a"}));
}

}  // namespace
}  // namespace scoria
