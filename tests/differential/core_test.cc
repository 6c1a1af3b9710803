#include <gtest/gtest.h>

#include "tests/differential/comparison.h"

namespace scoria {
namespace {

#define DEADLINE "EX $seconds|PX $milliseconds|EXAT $unixtime|PXAT $unixtime_ms"

const Pattern kTimeToLive = {"TTL $key", RoundedTo(10'000), false};

TEST(SameAsRedis, Strings) {
  CompareWithRedis({
      .patterns = {{"SET $key $value"},
                   {"SET $key $value [NX|XX] [GET] [" DEADLINE "|KEEPTTL]"},
                   {"SET $key $value {NX|XX|GET|KEEPTTL|EX $seconds|PXAT $unixtime_ms|IFEQ $value|IFNE $value}"},
                   {"SET $key $value (IFDEQ|IFDNE) $digest"},
                   {"(SETNX|GETSET|APPEND) $key $value"},
                   {"(SETEX $key $seconds|PSETEX $key $milliseconds) $value"},
                   {"(MSET|MSETNX) {$key $value}"},
                   {"MSETEX #{$key $value} [NX|XX] [EX $seconds|PX $milliseconds|EXAT 4000000000|KEEPTTL]"},
                   {"(GET|GET|STRLEN|DIGEST|GETDEL) $key"},
                   {"MGET {$key}"},
                   {"GETEX $key [{" DEADLINE "|PERSIST}]"},
                   {"DELEX $key [IFEQ $value|IFNE $value|IFDEQ $digest|IFDNE $digest]"},
                   {"(GETRANGE|SUBSTR) $key ($index|$offset|$int) ($index|$offset|$int)"},
                   {"SETRANGE $key $offset $value"},
                   {"HSET $key f v"},
                   {"DEL $key"},
                   kTimeToLive},
      .vocabulary = {{"value", {"", "v", "v", "17", "two words", std::string(4096, 'x'), std::string(9000, 'y')}},
                     {"offset", {"0", "1", "5", "4095", "4096", "8191", "8192", "20000", "-1"}},
                     {"digest", {"2d06800538d394c2", "2D06800538D394C2", "0123456789abcdef", "12"}}},
  });
}

TEST(SameAsRedis, Counters) {
  CompareWithRedis(
      {.patterns = {
           {"SET $key ($value|$int|$float)"},
           {"(INCR|DECR|GET|DEL) $key"},
           {"(INCRBY|DECRBY) $key $int"},
           {"INCRBYFLOAT $key $float"},
           {"INCREX $key [BYINT $int] [SATURATE] [LBOUND $int] [UBOUND $int] [" DEADLINE "|PERSIST] [ENX]"},
           {"INCREX $key BYFLOAT $float [SATURATE] [LBOUND $float] [UBOUND $float] [EX $seconds [ENX]]"},
           {"HSET $key f v"},
           kTimeToLive,
       }});
}

TEST(SameAsRedis, LongestCommonSubsequence) {
  CompareWithRedis({
      .patterns = {{"(SET|APPEND) $key $value"},
                   {"LCS $key $key [LEN] [IDX] [MINMATCHLEN $index] [WITHMATCHLEN]"},
                   {"LCS $key $key [IDX]"},
                   {"(DEL $key|HSET $key f v)"}},
      .vocabulary = {{"value", {"", "a", "abcab", "bca", "ohmytext", "mynewtext", "aabbcc"}}},
      .commands = 1000,
  });
}

TEST(SameAsRedis, Hashes) {
  CompareWithRedis({.patterns = {
                        {"(HSET|HSET|HMSET) $key {$member $value}"},
                        {"HSET $key {$member $value}"},
                        {"HSETNX $key $member $value"},
                        {"(HGET|HEXISTS|HSTRLEN) $key $member"},
                        {"(HMGET|HDEL) $key {$member}"},
                        {"HLEN $key"},
                        {"HGETALL $key", UnorderedPairs},
                        {"(HKEYS|HVALS) $key", Unordered},
                        {"HINCRBY $key $member $int"},
                        {"HINCRBYFLOAT $key $member $float"},
                        {"HRANDFIELD $key [$index [WITHVALUES]]", ShapeOnly},
                        {"HSCAN $key 0 COUNT 1000 [MATCH $pattern]", ScanPage(UnorderedPairs), false},
                        {"HSCAN $key 0 COUNT 1000 [MATCH $pattern] NOVALUES [TYPE hash]", ScanPage(Unordered), false},
                        {"(DEL $key|DEL $key|SET $key v|COPY $key $key REPLACE)"},
                    }});
}

TEST(SameAsRedis, Keys) {
  CompareWithRedis({.patterns = {
                        {"SET $key $value"},
                        {"SETRANGE $key 10000 $value"},
                        {"HSET $key {$member $value}"},
                        {"(DEL|UNLINK|EXISTS|EXISTS|TOUCH) {$key}"},
                        {"(TYPE|PERSIST) $key"},
                        {"(RENAME|RENAMENX) $key $key"},
                        {"COPY $key $key [DB $db] [REPLACE]"},
                        {"MOVE $key $db"},
                        {"(EXPIRE $key $seconds|PEXPIRE $key $milliseconds) [NX|XX]"},
                        {"(EXPIREAT $key $unixtime|PEXPIREAT $key $unixtime_ms) [{NX|XX|GT|LT}]"},
                        {"(EXPIRE|PEXPIRE|EXPIREAT) $key (9223372036854775807|-9223372036854775808)"},
                        {"(EXPIRETIME|PEXPIRETIME|TTL|PTTL) $key", ShapeOnly},
                        kTimeToLive,
                        {"KEYS $pattern", Unordered},
                        {"SCAN 0 COUNT 1000 [MATCH $pattern] [TYPE (string|HASH|other)]", ScanPage(Unordered), false},
                        {"(RANDOMKEY|MEMORY USAGE $key [SAMPLES $index]|OBJECT (IDLETIME|REFCOUNT) $key)", ShapeOnly},
                        {"(SELECT $db|DBSIZE|DBSIZE|SWAPDB $db $db|ECHO $value|PING [$value])"},
                        {"(DBSIZE|DBSIZE|DBSIZE|DBSIZE|DBSIZE|(FLUSHDB|FLUSHALL) [SYNC|ASYNC])"},
                    }});
}

}  // namespace
}  // namespace scoria
