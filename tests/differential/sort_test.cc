#include <gtest/gtest.h>

#include "tests/differential/comparison.h"

namespace scoria {
namespace {

#define REST "[LIMIT ($index|$int) ($index|$int)] [{GET $get}] [ASC|DESC]"

// Redis leaves two orders open: that of a set, and that of equal texts under BY and ALPHA.
TEST(SameAsRedis, Sort) {
  CompareWithRedis({
      .patterns = {{"(RPUSH list {$element}|SADD set {$element}|ZADD zset {$index $element})", {}, false},
                   {"(SET (w1|w2|w-3|w1.5|wx) ($float|$element)|HSET (h1|h2|h10|w2) f $float)", {}, false},
                   {"(SORT|SORT_RO) $key " REST " [ALPHA] [STORE out]"},
                   {"SORT $key BY (w*|h*->f|h*->) " REST " [STORE (out|out|list)]", {}, false},
                   {"SORT list BY (w*|h*->f) ALPHA [{GET $get}] [DESC] [STORE out]", {}, false},
                   {"SORT (list|zset|none) BY nosort " REST, {}, false},
                   {"SORT set BY nosort " REST " STORE out", {}, false},
                   {"(LRANGE out 0 -1|DEL $key|SADD set $junk|DEL $key|LTRIM list 0 20)"}},
      .vocabulary = {{"key", {"list", "list", "set", "zset", "none", "w1"}},
                     {"element", {"1", "1", "2", "2", "10", "-3", "1.5", "1e1", "0", "-0", "+3", "0x10", "inf", "10"}},
                     {"get", {"#", "w*", "h*->f", "h*->none", "w1", "*"}}},
  });
}

}  // namespace
}  // namespace scoria
