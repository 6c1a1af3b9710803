#include <gtest/gtest.h>

#include "tests/differential/comparison.h"

namespace scoria {
namespace {

#define END "(LEFT|RIGHT)"

TEST(SameAsRedis, Lists) {
  CompareWithRedis({
      .patterns = {{"(LPUSH|RPUSH) $key {$value}"},
                   {"(LPUSH|RPUSH|LPUSHX|RPUSHX) $key {$value $value}"},
                   {"(LPOP|RPOP) $key [$count|$int]"},
                   {"LMPOP #{$key} " END " [COUNT $count]"},
                   {"(LMOVE $key $key " END " " END "|RPOPLPUSH $key $key)"},
                   {"(LLEN $key|LINDEX $key ($index|$int))"},
                   {"LRANGE $key ($index|$int) ($index|$int)"},
                   {"LSET $key $index $value"},  // Redis cuts a huge index to 32 bits here.
                   {"LTRIM $key ($index|$int) ($index|$int)"},
                   {"LINSERT $key (BEFORE|AFTER) $value $value"},
                   {"LREM $key $int $value"},
                   {"LPOS $key $value [{RANK $int|COUNT $index|MAXLEN $index}]"},
                   {"(DEL $key|SET $key v|COPY $key $key REPLACE|EXPIRE $key 100000)"}},
  });
}

// Many pages, with long elements among them.
TEST(SameAsRedis, LongLists) {
  CompareWithRedis({
      .patterns = {{"(LPUSH|RPUSH) $key {{$value $value}}"},
                   {"(LPOP|RPOP) $key [$count]"},
                   {"LMOVE $key $key " END " " END},
                   {"(LINDEX $key $index|LSET $key $index $value|LRANGE $key $index $index)"},
                   {"LTRIM $key (0|1|12) (-1|-2|-15)"},
                   {"LINSERT $key (BEFORE|AFTER) $value $value"},
                   {"LREM $key (1|-1|3|-7) $value"},
                   {"LPOS $key $value RANK $index COUNT 5"},
                   {"(LPUSH|RPUSH) $key {{$value $value}}"}},
      .vocabulary = {{"key", {"a", "b"}},
                     {"count", {"2", "5", "20"}},
                     {"index", {"0", "5", "77", "300", "-1", "-40", "-333"}},
                     {"value", {"", "7", "word", std::string(90, 'x'), std::string(256, 'y'), std::string(257, 'z')}}},
      .commands = 1200,
  });
}

TEST(SameAsRedis, ListEncodings) {
  CompareWithRedis({
      .patterns = {{"RPUSH $key $value", {}, false}, {"OBJECT ENCODING $key"}, {"(LLEN|LLEN|LLEN|DEL) $key"}},
      .vocabulary = {{"key", {"a", "b"}}, {"value", {"1", "-5000", "word", std::string(1500, 'x')}}},
      .commands = 500,
  });
}

}  // namespace
}  // namespace scoria
