#include <gtest/gtest.h>

#include "tests/differential/comparison.h"

namespace scoria {
namespace {

using namespace std::string_literals;

TEST(SameAsRedis, Bitmaps) {
  CompareWithRedis({
      .patterns = {{"SETBIT $key $offset (0|1|1)"},
                   {"GETBIT $key $offset"},
                   {"BITCOUNT $key [$place $place [BYTE|BIT]]"},
                   {"BITPOS $key (0|1) [$place [$place [BYTE|BIT]]]"},
                   {"BITPOS $key (0|1) $place $place (BYTE|BIT)"},
                   {"BITOP (AND|OR|XOR|NOT|diff|DIFF1|ANDOR|ONE) $key {$key}"},
                   {"BITOP NOT $key $key"},
                   {"BITFIELD $key {GET $type $at|(SET|INCRBY) $type $at $operand|OVERFLOW (WRAP|SAT|FAIL)}"},
                   {"BITFIELD $key OVERFLOW (WRAP|SAT|FAIL) {(SET|INCRBY) $type $at $operand}"},
                   {"BITFIELD_RO $key {GET $type $at} [SET u8 0 1]"},
                   {"(SET $key $value|STRLEN $key|DIGEST $key|DEL $key|SADD $key m)"}},
      .vocabulary =
          {{"offset",
            {"0", "1", "7", "8", "63", "64", "100", "32767", "32768", "65536", "1200000", "-1", "4294967296"}},
           {"place",
            {"0", "0", "1", "7", "9", "64", "4096", "32768", "70000", "-1", "-1", "-2", "-9", "-5000", "-9000000",
             "9223372036854775807", "-9223372036854775808"}},
           {"at", {"0", "3", "61", "#0", "#2", "32760", "65530", "#-1"}},
           {"type", {"u1", "u4", "u8", "u63", "i1", "i5", "i8", "i32", "i63", "i64", "u64", "I8"}},
           {"operand", {"0", "1", "-1", "7", "127", "128", "-129", "4611686018427387904", "9223372036854775807"}},
           {"value",
            {"", "17", "\xff\xf0\0"s, std::string(8, '\xff'), std::string(8192, '\xff'), std::string(9000, 'U')}}},
      .commands = 2000,
  });
}

Words Elements(int count) {
  Words elements;
  for (int i = 0; i < count; ++i) elements.push_back(std::string(i % 20, 'e') + std::to_string(i));
  return elements;
}

TEST(SameAsRedis, HyperLogLogs) {
  const std::string stale_header = "HYLL\1\0\0\0\0\0\0\0\0\0\0\x80"s;
  std::string runs_of_one = stale_header;
  for (int i = 0; i < 2048; ++i) runs_of_one += "\x82\x01\x80\x01";  // Raising a register often joins these.
  CompareWithRedis({
      .patterns =
          {{"PFADD $key [{$element}]"},
           {"PFADD $key {{{$element}}}"},
           {"PFADD $key {{{{{$element}}}}}"},
           {"PFCOUNT $key"},
           {"PFCOUNT {$key|damaged}"},
           {"PFMERGE $key [{$key}]"},
           {"(PFDEBUG (ENCODING|DECODE|decode|DECODE|DECODE|nothing) $key|PFDEBUG (ENCODING|ENCODING|TODENSE) $key)"},
           {"(GET|GET|STRLEN) $key"},
           {"CONFIG SET hll-sparse-max-bytes (0|100|3000|3000|20000)", {}, false},
           {"(SET damaged $damaged|PFCOUNT damaged|PFMERGE $key damaged)", {}, false},
           {"(DEL $key|DEL $key|DEL {$key}|SET $key $value|SADD $key m|COPY $key $key REPLACE)"}},
      .vocabulary = {{"element", Elements(20000)},
                     {"value", {"", "12", "HYLL", "HYLL\0"s + std::string(20, '\0'), runs_of_one, runs_of_one}},
                     {"damaged",
                      {stale_header, stale_header + "\x7f\xfe", stale_header + "\x7f\xff\x80",
                       "HYLL\2" + std::string(20, 'x'), "HYLL\0"s + std::string(12299, '\x93')}}},
      .commands = 1000,
  });
}

}  // namespace
}  // namespace scoria
