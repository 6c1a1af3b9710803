#include <gtest/gtest.h>

#include "tests/differential/comparison.h"

namespace scoria {
namespace {

#define DEADLINE "EX $seconds|PX $milliseconds|EXAT $unixtime|PXAT $unixtime_ms"

TEST(SameAsRedis, HashFieldDeadlines) {
  CompareWithRedis({
      .patterns = {{"HSET $key {$member $value}"},
                   {"HSETEX $key [FNX|FXX] [" DEADLINE "|KEEPTTL] FIELDS #{$member $value}"},
                   {"HSETEX $key FIELDS #{$member $value} [{FNX|KEEPTTL|EX $seconds}]"},
                   {"(HEXPIRE $key $seconds|HPEXPIRE $key $milliseconds) [NX|XX] FIELDS #{$member}"},
                   {"(HEXPIREAT $key $unixtime|HPEXPIREAT $key $unixtime_ms) [GT|LT] FIELDS #{$member} [NX|GT]"},
                   {"(HEXPIRE|HPEXPIRE|HEXPIREAT) $key $extreme FIELDS 1 $member"},
                   {"HGETEX $key [" DEADLINE "|PERSIST] FIELDS #{$member} [PERSIST]"},
                   {"(HPERSIST|HGETDEL) $key FIELDS #{$member}"},
                   {"HTTL $key FIELDS #{$member}", RoundedTo(10'000)},
                   {"(HPTTL|HEXPIRETIME|HPEXPIRETIME) $key FIELDS #{$member}", ShapeOnly},
                   {"(HINCRBY|HINCRBYFLOAT|HSETNX) $key $member 1"},
                   {"(HDEL $key $member|HLEN $key|OBJECT ENCODING $key)"},
                   {"(DEL $key|DEL $key|SET $key v|COPY $key $key REPLACE|RENAME $key $key)"}},
      .vocabulary = {{"key", {"a", "a", "b", "c"}},
                     {"member", {"m", "n", "o", "p", "q", "", "FIELDS", std::string(70, 'L')}},
                     {"value", {"", "v", "1", "2", "3", "17", "-4", "2.5"}},
                     {"extreme", {"70368744177664", "9223372036854775807", "-9223372036854775808"}}},
  });
}

}  // namespace
}  // namespace scoria
