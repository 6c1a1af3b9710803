#include <gtest/gtest.h>

#include "tests/differential/comparison.h"

namespace scoria {
namespace {

TEST(SameAsRedis, Sets) {
  CompareWithRedis({
      .patterns = {{"SADD $key {$member}"},
                   {"SADD $key {$number}"},
                   {"SADD $key {$number} {$number|$member}"},
                   {"(SREM|SMISMEMBER) $key {$member|$number}"},
                   {"SISMEMBER $key ($member|$number)"},
                   {"SMOVE $key $key ($member|$number)"},
                   {"(SCARD|OBJECT ENCODING) $key"},
                   {"OBJECT ENCODING $key"},
                   {"SMEMBERS $key", Unordered},
                   {"(SUNION|SINTER|SDIFF) {$key}", Unordered},
                   {"(SUNIONSTORE|SINTERSTORE|SDIFFSTORE) $key {$key}"},
                   {"SINTERCARD #{$key} [LIMIT $index]"},
                   {"SRANDMEMBER $key [$index]", ShapeOnly},
                   {"SPOP $key (0|100|-1|x|1 1)", Unordered, false},
                   {"SPOP missing [1]", {}, false},
                   {"SSCAN $key 0 COUNT 1000 [MATCH $pattern] [NOVALUES]", ScanPage(Unordered), false},
                   {"(DEL $key|DEL $key|SET $key v|COPY $key $key REPLACE|EXPIRE $key 100000)"}},
      .vocabulary = {{"number", {"0", "1", "2", "10", "-7", "-10", "9223372036854775807", "-9223372036854775808"}}},
  });
}

}  // namespace
}  // namespace scoria
