#include <fmt/core.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "tests/differential/comparison.h"

namespace scoria {
namespace {

using namespace std::string_literals;

#define MERGE "[AGGREGATE (SUM|MIN|MAX|COUNT)]"
#define LIMIT "[LIMIT $index ($index|$int)]"

const Words kScoreBounds = {"-inf", "-inf", "+inf", "inf", "(inf", "0", "(0", "-0", "1", "(1", "1.5", "(1e3", "", "("};

// Enough for several pages, and some that agree in more bytes than a page keeps of them.
Words ManyMembers() {
  Words members;
  for (int i = 0; i < 300; ++i) members.push_back(std::string(i % 10 == 0 ? 300 : 40, 'm') + std::to_string(i));
  return members;
}

TEST(SameAsRedis, SortedSets) {
  CompareWithRedis({
      .patterns = {{"ZADD $key {$float $member}"},
                   {"ZADD $key [NX|XX] [GT|LT] [CH] {$float $member}"},
                   {"ZADD $key [{NX|XX|GT|LT|CH}] INCR $float $member"},
                   {"ZINCRBY $key $float $member"},
                   {"(ZREM|ZMSCORE) $key {$member}"},
                   {"(ZCARD $key|ZSCORE $key $member|OBJECT ENCODING $key)"},
                   {"(ZRANK|ZREVRANK) $key $member [WITHSCORE]"},
                   {"(ZRANGE|ZREVRANGE) $key ($index|$int) ($index|$int) [REV] [WITHSCORES] [LIMIT 1 (-1|-1|2)]"},
                   {"ZRANGE $key $bound $bound BYSCORE [REV] " LIMIT " [WITHSCORES]"},
                   {"(ZRANGEBYSCORE|ZREVRANGEBYSCORE) $key $bound $bound [WITHSCORES] " LIMIT},
                   {"ZRANGESTORE $key $key ($index $index|$bound $bound BYSCORE " LIMIT ") [REV]"},
                   {"(ZCOUNT|ZCOUNT|ZREMRANGEBYSCORE) $key $bound $bound"},
                   {"ZREMRANGEBYRANK $key ($index|$int) $index"},
                   {"(ZPOPMIN|ZPOPMAX) $key [$count|$int]"},
                   {"ZMPOP #{$key} (MIN|MAX) [COUNT $count]"},
                   {"ZRANDMEMBER $key [$index [WITHSCORES]]", ShapeOnly},
                   {"ZSCAN $key 0 COUNT 1000 [MATCH $pattern]", ScanPage(UnorderedPairs), false},
                   {"(DEL $key|DEL $key|SET $key v|COPY $key $key REPLACE|EXPIRE $key 100000)"}},
      .vocabulary = {{"bound", kScoreBounds}},
      .commands = 4000,
  });
}

TEST(SameAsRedis, LargeSortedSets) {
  CompareWithRedis({
      .patterns = {{"ZADD $key {{$float $member}}"},
                   {"ZADD $key {{$count $member}}"},
                   {"(ZREM $key {$member}|ZINCRBY $key 0.1 $member)"},
                   {"(ZRANK|ZREVRANK) $key $member"},
                   {"ZRANGE $key $bound $bound BYSCORE [REV] LIMIT $count $count"},
                   {"(ZCOUNT $key $bound $bound|ZRANGE $key $index $index [REV])"},
                   {"((ZPOPMIN|ZPOPMAX) $key [3]|ZREMRANGEBYRANK $key 100 130)"}},
      .vocabulary = {{"key", {"a", "b"}}, {"member", ManyMembers()}, {"bound", kScoreBounds}},
      .commands = 1000,
  });
}

TEST(SameAsRedis, SortedSetsByName) {
  CompareWithRedis({
      .patterns = {{"ZADD $key {2 $member}", {}, false},
                   {"ZADD $key {2 $member}", {}, false},
                   {"ZRANGE $key $bound $bound BYLEX [REV] " LIMIT " [WITHSCORES]"},
                   {"(ZRANGEBYLEX|ZREVRANGEBYLEX) $key $bound $bound " LIMIT},
                   {"(ZLEXCOUNT|ZLEXCOUNT|ZREMRANGEBYLEX) $key $bound $bound"},
                   {"ZRANGESTORE $key $key $bound $bound BYLEX [REV]"}},
      .vocabulary = {{"bound", {"-", "-", "+", "+", "[", "(", "[m", "(m", "[q", "(s", "(\0"s, "[LL", "m", "+x"}}},
      .commands = 1500,
  });
}

TEST(SameAsRedis, SortedSetAlgebra) {
  CompareWithRedis({
      .patterns = {{"ZADD $key {$float $member}"},
                   {"ZADD $key {$float $member}"},
                   {"SADD $key {$member}"},
                   {"(ZUNION|ZINTER|ZDIFF) #{$key} [WITHSCORES]"},
                   {"(ZUNION|ZINTER) 2 $key $key [WEIGHTS $float $float] " MERGE " WITHSCORES"},
                   {"(ZUNIONSTORE|ZINTERSTORE|ZDIFFSTORE) $key #{$key} [AGGREGATE MAX|WITHSCORES]"},
                   {"(ZUNIONSTORE|ZINTERSTORE) $key 3 $key $key $key [WEIGHTS $float $float $float] " MERGE},
                   {"ZINTERCARD #{$key} [LIMIT $index]"},
                   {"OBJECT ENCODING $key"},
                   {"(DEL $key|DEL $key|DEL $key|SET $key v|EXPIRE $key 100000)"}},
      .vocabulary = {{"key", {"a", "b", "c", "d"}}, {"member", {"m", "n", "o", "p", "1", "", std::string(70, 'L')}}},
  });
}

TEST(SameAsRedis, ScoresArePrintedAlike) {
  std::mt19937_64 random(1);
  Words scores;
  while (scores.size() < 30'000) {
    const auto any = std::bit_cast<double>(random());
    if (std::isfinite(any)) scores.push_back(fmt::format("{}", any));
    scores.push_back(fmt::format("{}e{}", random() >> random() % 64, static_cast<int>(random() % 50) - 30));
  }
  CompareWithRedis({
      .patterns = {{"ZUNION 1 s WEIGHTS $score WITHSCORES", {}, false},
                   {"ZUNION 1 s WEIGHTS $score WITHSCORES", {}, false},
                   {"ZADD z CH $score m", {}, false},
                   {"(ZSCORE z m|ZADD s 1 m)", {}, false}},
      .vocabulary = {{"score", scores}},
      .commands = 5000,
  });
}

}  // namespace
}  // namespace scoria
