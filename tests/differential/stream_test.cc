#include <gtest/gtest.h>

#include <algorithm>

#include "tests/differential/comparison.h"

namespace scoria {
namespace {

#define POLICY "KEEPREF|DELREF|ACKED"

// Hides what comes from a server's clock, or from the shape of its trees.
void Timeless(Value& reply) {
  constexpr int64_t kYear2001Ms = 1'000'000'000'000;
  if (reply.integer > kYear2001Ms && reply.integer < 10 * kYear2001Ms) reply.integer = kYear2001Ms;
  for (size_t i = 0; i < reply.elements.size(); ++i) {
    const std::string_view name = i == 0 ? std::string_view() : reply.elements[i - 1].text;
    Value& element = reply.elements[i];
    if (name.starts_with("radix-tree") || name == "idle" || name == "inactive") element.integer = element.integer < 0;
    Timeless(element);
  }
}

// In XPENDING and XREADGROUP CLAIM, an idle time is the third of four elements.
void WithoutIdleTimes(Value& reply) {
  if (reply.elements.size() == 4 && reply.elements[2].integer > 0) reply.elements[2].integer = 0;
  std::ranges::for_each(reply.elements, WithoutIdleTimes);
}

// Entries get ids from 1-0 to 3-n, and the others fall between and around those.
Vocabulary StreamVocabulary() {
  const std::string max = "18446744073709551615";
  return {{"key", {"a", "a", "a", "b"}},
          {"id", {"0", "1", "1-1", "1-2", "1-3", "1-4", "1-5", "1-6", "1-7", "1-9", "1-12", "2", "2-1", "2-2", "3-0"}},
          {"bound", {"-", "-", "+", "+", "0", "1", "1-2", "(1-2", "(1", "2-1", "(0-0", "(+", "(" + max + "-" + max}},
          {"new", {"1-*", "1-*", "1-*", "1-*", "1-*", "1-*", "1-*", "2-*", "0-*", "1-5", "0-0"}},
          {"extreme", {max, max + "-" + max, max + "-*", "1-" + max, "18446744073709551616", "1-1-*", "-*", "+3", "7"}},
          {"value", {"", "v", "17", std::string(300, 'V')}},
          {"group", {"g", "g", "g", "streams"}},
          {"consumer", {"ann", "ann", "bob", "", std::string(300, 'C')}},
          {"idle", {"0", "0", "1000000"}},
          {"junk", {"", "x", "-1", "0", "1.5", " 1", "01", "99999999999999999999"}}};
}

TEST(SameAsRedis, StreamEntries) {
  CompareWithRedis({
      .patterns = {{"XADD $key $new {$member $value}"},
                   {"XADD $key (1-*|2-*) {$member $value}"},
                   {"XADD $key [NOMKSTREAM] [" POLICY "] [(MAXLEN [=] $count|MINID $id) [LIMIT $count]] $new f v"},
                   {"(XADD extreme $extreme f v|XSETID extreme $extreme|DEL extreme)"},
                   {"XTRIM $key (MAXLEN [=] $index|MINID $id) [LIMIT 0] [" POLICY "]"},
                   {"(XRANGE|XREVRANGE) ($key|extreme) $bound $bound [COUNT $index]"},
                   {"XREAD [COUNT $index] STREAMS $key ($id|$|+|>)"},
                   {"XREAD [NOACK|CLAIM 1] STREAMS $key $key ($id|$|+) $id"},
                   {"XDEL $key {$id}"},
                   {"XDELEX $key [" POLICY "] IDS #{$id} [" POLICY "]"},
                   {"XSETID $key $id [ENTRIESADDED (100|200|-1)] [MAXDELETEDID $id]"},
                   {"XINFO STREAM $key [FULL [COUNT $index]]", Timeless},
                   {"(XLEN $key|OBJECT ENCODING $key|DEL $key|SET b v|COPY $key $key REPLACE)"}},
      .vocabulary = StreamVocabulary(),
  });
}

TEST(SameAsRedis, ApproximateTrimming) {
  CompareWithRedis({
      .patterns = {{"CONFIG SET stream-node-max-entries 3", {}, false},
                   {"XADD $key 1-* f v", {}, false},
                   {"XADD $key 1-* f v", {}, false},
                   {"XADD $key MAXLEN ~ (7|10|20) [LIMIT $count] 1-* f v", {}, false},
                   {"XTRIM $key (MAXLEN ~ (0|5|7|10)|MINID ~ $id) [LIMIT $count]", {}, false},
                   {"(XADD c 1-* f v|XADD c 1-* f v|XTRIM c (MAXLEN ~ (4|7)|MINID ~ $id) (DELREF|ACKED))", {}, false}},
      .vocabulary = StreamVocabulary(),
      .commands = 900,
  });
}

// The number of nodes, which each reply of XINFO gives, is compared too.
TEST(SameAsRedis, StreamNodes) {
  const Normaliser without_inner_nodes = [](Value& reply) {
    if (reply.elements.size() > 5) reply.elements[5].integer = 0;
  };
  Vocabulary vocabulary = StreamVocabulary();
  vocabulary["key"] = {"a", "b"};
  vocabulary["field"] = {"f", "f", "f", "another"};
  vocabulary["value"] = {"",
                         "v",
                         "17",
                         "-5000",
                         "123456789012",
                         std::string(63, 'x'),
                         std::string(64, 'x'),
                         std::string(130, 'y'),
                         std::string(900, 'z'),
                         std::string(4100, 'z')};
  vocabulary["id"].clear();
  for (int i = 0; i < 300; ++i) vocabulary["id"].push_back("1-" + std::to_string(i));
  const Pattern add = {"XADD $key 1-* (f v|f $value|{$field $value})", {}, false};
  CompareWithRedis({
      .patterns = {{"CONFIG SET stream-node-max-entries (0|4|100) stream-node-max-bytes (0|100|300|4096)", {}, false},
                   add,
                   add,
                   add,
                   {"XADD $key MAXLEN ~ (10|40) [LIMIT $count] 1-* f $value", {}, false},
                   {"XTRIM $key (MAXLEN ~ (5|20|30)|MINID ~ $id|MAXLEN 25) [DELREF]", {}, false},
                   {"XDEL $key {{{$id}}}", {}, false},
                   {"XINFO STREAM $key", without_inner_nodes, false}},
      .vocabulary = vocabulary,
      .commands = 900,  // Settings do not outlive a restart.
  });
}

TEST(SameAsRedis, ConsumerGroups) {
  CompareWithRedis({
      .patterns = {{"XADD $key 1-* f $value"},
                   {"XADD $key $new f v"},
                   {"XGROUP CREATE $key $group (0|$id|$) [MKSTREAM] [ENTRIESREAD $index]"},
                   {"XGROUP CREATE $key $group 0 MKSTREAM"},
                   {"XGROUP SETID $key $group (0|$id|$|-) [ENTRIESREAD $index]"},
                   {"XGROUP ((CREATECONSUMER|DELCONSUMER) $key $group $consumer|DESTROY $key streams)"},
                   {"XREADGROUP GROUP $group $consumer [COUNT $index] [NOACK] STREAMS $key (>|>|>|$id|$)"},
                   {"XREADGROUP GROUP $group $consumer [COUNT $count] STREAMS $key $key > (>|0)"},
                   {"XREADGROUP GROUP $group $consumer [COUNT $count] CLAIM $idle STREAMS $key (>|>|0)",
                    WithoutIdleTimes},
                   {"XACK $key $group {$id}"},
                   {"XNACK $key $group (SILENT|FAIL|FATAL) IDS #{$id} [RETRYCOUNT $index] [FORCE]"},
                   {"XCLAIM $key $group $consumer $idle {$id} [TIME (1000|2000|-1)] [RETRYCOUNT $index] [FORCE] "
                    "[JUSTID] [LASTID $id]"},
                   {"XAUTOCLAIM $key $group $consumer $idle $bound [COUNT $count] [JUSTID]"},
                   {"XPENDING $key $group [[IDLE $idle] $bound $bound $index [$consumer]]", WithoutIdleTimes},
                   {"(XDEL $key $id|XDELEX $key [" POLICY "] IDS #{$id})"},
                   {"XACKDEL $key $group [" POLICY "] IDS #{$id}"},
                   {"XTRIM $key (MAXLEN (3|10)|MINID $id) [" POLICY "]"},
                   {"XINFO (GROUPS $key|CONSUMERS $key $group)", Timeless},
                   {"XINFO STREAM $key FULL [COUNT $index]", Timeless},
                   {"(XLEN $key|XLEN $key|XLEN $key|DEL $key|SET b v|COPY $key $key REPLACE)"}},
      .vocabulary = StreamVocabulary(),
      .commands = 4000,
  });
}

}  // namespace
}  // namespace scoria
