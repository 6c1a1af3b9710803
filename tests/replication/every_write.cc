#include "tests/replication/every_write.h"

namespace scoria {

#define DEADLINE "EX 100000|PX $brief|PX $brief|EXAT $unixtime|PXAT $unixtime_ms"
#define SIDE "(LEFT|RIGHT)"
#define POLICY "[KEEPREF|DELREF|ACKED]"
#define TRIM "(MAXLEN [~] (3|8)|MINID [~] $id) " POLICY

// NOLINTBEGIN(bugprone-suspicious-missing-comma): the macros are parts of patterns.
std::vector<std::string_view> EveryWrite() {
  return {
      "SET $s $value [NX|XX|IFEQ $value|IFNE $value] [GET] [" DEADLINE "|KEEPTTL]",
      "((SETNX|GETSET|APPEND) $s $value|SETEX $s 100000 $value|PSETEX $s $brief $value|SETRANGE $s (0|5000) $value)",
      "((MSET|MSETNX) {$s $value}|MSETEX #{$s $value} [NX|XX] [EX 100000|PX $brief|KEEPTTL])",
      "(GETDEL $s|GETEX $s (" DEADLINE "|PERSIST)|DELEX $s [IFEQ $value|IFNE $value])",
      "((INCR|DECR) n|(INCRBY|DECRBY) n $count|INCRBYFLOAT r $float|PEXPIRE (n|r) $brief)",
      "INCREX (n [BYINT $count]|r BYFLOAT $float) [SATURATE] [UBOUND 50] [" DEADLINE "|PERSIST]",
      "(SETBIT $s (7|90000) (0|1)|BITFIELD $s INCRBY u4 3 7|BITOP (AND|OR|XOR|DIFF|DIFF1|ANDOR|ONE) $s $s $s)",
      "(PFADD (p1|p2) {$member}|PFCOUNT (p1|p2)|PFMERGE p1 p2|PFDEBUG TODENSE p2|DEL p1 p2)",

      "((HSET|HSET|HMSET) $h {$member $value}|HSETNX $h $member $value|HDEL $h $member)",
      "(HINCRBY $h $member 3|HINCRBYFLOAT $h $member $float|HGETDEL $h FIELDS #{$member})",
      "HSETEX $h [FNX|FXX] [" DEADLINE "|KEEPTTL] FIELDS #{$member $value}",
      "(HEXPIRE $h (0|100000)|HPEXPIRE $h $brief|HEXPIREAT $h $unixtime|HPEXPIREAT $h $unixtime_ms) [NX|LT] FIELDS "
      "#{$member}",
      "(HGETEX $h (" DEADLINE "|PERSIST)|HPERSIST $h) FIELDS #{$member}",

      "(LPUSH|RPUSH|LPUSH|RPUSH|LPUSHX|RPUSHX) $l {$value}",
      "((LPOP|RPOP) $l [2]|(BLPOP|BRPOP) {$l} 0.001|(LMPOP|BLMPOP 0.001) #{$l} " SIDE " [COUNT 2])",
      "(LMOVE $l $l " SIDE " " SIDE "|BLMOVE $l $l " SIDE " " SIDE " 0.001|RPOPLPUSH $l $l|BRPOPLPUSH $l $l 0.001)",
      "(LMOVEM $l $l " SIDE " " SIDE "|BLMOVEM $l $l " SIDE " " SIDE " 0.001) (COUNT|EXACTLY) (2|3|100) (OBO|BULK)",
      "(LTRIM $l 1 -2|LSET $l 1 $value|LREM $l $index $value|LINSERT $l (BEFORE|AFTER) $value $value)",
      "SORT ($l|$e|$z) [BY (nosort|h1->*|s*)] [LIMIT 0 5] [GET #] ALPHA [STORE $l]",

      "(SADD|SADD|SREM) $e {$member}",
      "(SPOP $e [2|100]|SMOVE $e $e $member|(SUNIONSTORE|SINTERSTORE|SDIFFSTORE) $e {$e})",

      "(ZADD $z [NX|XX|GT|LT] {$index $member}|ZADD $z {$index $member}|ZINCRBY $z 0.25 $member|ZREM $z $member)",
      "((ZPOPMIN|ZPOPMAX) $z [2]|(BZPOPMIN|BZPOPMAX) {$z} 0.001|(ZMPOP|BZMPOP 0.001) #{$z} (MIN|MAX) [COUNT 2])",
      "((ZREMRANGEBYRANK|ZREMRANGEBYSCORE) $z $index $index|ZRANGESTORE $z $z $index $index [BYSCORE])",
      "((ZUNIONSTORE|ZINTERSTORE) $z 2 $z ($z|$e) [AGGREGATE (MIN|COUNT)]|ZDIFFSTORE $z #{$z})",
      "(ZADD names {0 $member}|ZREMRANGEBYLEX names $from $to|GEOADD places (13|13.5|14) (38|38.2) $member)",
      "((GEORADIUS places 13 38|GEORADIUSBYMEMBER places $member) 90 km [COUNT 2 [ANY]] STORE near|"
      "GEOSEARCHSTORE near places FROMLONLAT 13 38 BYBOX 200 200 km [COUNT 2 ANY])",

      "(XADD x1 1-* {$member $value}|XADD x1 1-* f v|XADD $x [NOMKSTREAM] [" TRIM "] 1-* f v|XADD x2 * f v)",
      "(XADD $x 1-* f v|XTRIM $x " TRIM "|XDEL $x $id|XDELEX $x " POLICY " IDS #{$id}|XSETID x2 1-999)",
      "XGROUP (CREATE $x $group (0|$) MKSTREAM [ENTRIESREAD 3]|CREATE $x $group 0|SETID $x $group (0|$id) [ENTRIESREAD "
      "2]|"
      "(CREATECONSUMER|DELCONSUMER) $x $group $consumer|DESTROY $x other)",
      "XREADGROUP GROUP $group $consumer [COUNT 2] [BLOCK 1] [CLAIM 0] [NOACK] STREAMS $x (>|>|>|0)",
      "(XCLAIM $x $group $consumer (0|2) {$id} [IDLE 500] [FORCE] [JUSTID] [LASTID $id]|"
      "XAUTOCLAIM $x $group $consumer (0|2) 0 [COUNT 2] [JUSTID])",
      "(XACK $x $group {$id}|XACKDEL $x $group " POLICY " IDS #{$id})",

      "((DEL|UNLINK) $key|(RENAME|RENAMENX) $key (spare|spare|$key)|COPY $key spare [DB 1] [REPLACE]|MOVE $key (0|1))",
      "(EXPIRE $key (0|100000)|PEXPIRE $key $brief|EXPIREAT $key $unixtime|PEXPIREAT $key $unixtime_ms) [NX|XX|GT|LT]",
      "(PERSIST $key|EVAL $restore 2 $key spare (RESTORE|RESTORE-ASKING) (0|$brief|100000000))",
      "(EVAL $script 2 $e $l|FCALL push 1 $l $value|FUNCTION LOAD REPLACE $library|PUBLISH news $value)",
      "(SELECT (0|0|0|0|0|1|2)|SELECT 0|(SELECT 0|SELECT 0|SELECT 0|(SWAPDB 0 1|FLUSHDB|FLUSHALL|FUNCTION "
      "(FLUSH|DELETE l))))",
  };
}
// NOLINTEND(bugprone-suspicious-missing-comma)

Vocabulary VocabularyOfEveryWrite() {
  Words ids;
  for (int i = 0; i < 8; ++i) ids.push_back("1-" + std::to_string(i));
  return {
      {"key", {"s1", "s2", "h1", "h2", "l1", "l2", "e1", "z1", "x1", "x2", "p1", "spare"}},
      {"s", {"s1", "s2"}},
      {"h", {"h1", "h2"}},
      {"l", {"l1", "l2"}},
      {"e", {"e1", "e2"}},
      {"z", {"z1", "z2"}},
      {"x", {"x1", "x1", "x1", "x2"}},
      {"value", {"", "v", "v", "17", "2.5", "\r\n\xff", std::string(300, 'a'), std::string(5000, 'c')}},
      {"float", {"0.1", "-2.25", "3e-7"}},
      {"brief", {"2", "25", "25"}},
      {"from", {"-", "(m"}},
      {"to", {"[n", "(q"}},
      {"id", ids},
      {"group", {"g", "g", "g", "other"}},
      {"consumer", {"ann", "bo"}},
      {"restore",
       {"local dump = redis.call('DUMP', KEYS[1]) return dump and redis.call(ARGV[1], KEYS[2], ARGV[2], dump, "
        "'REPLACE')"}},
      {"script",
       {"redis.call('RPUSH', KEYS[2], redis.call('SPOP', KEYS[1]) or redis.call('TIME')[2])",
        "redis.call('SADD', KEYS[1], 'kept') redis.pcall('LPUSH', KEYS[1], 'wrong') error('after a write')",
        "redis.call('SELECT', 2) redis.call('INCR', 'there') redis.call('SELECT', 1) redis.call('INCR', 'there')"}},
      {"library",
       {"#!lua name=l\nredis.register_function('push', function(k, a) return redis.call('LPUSH', k[1], a[1]) end)"}}};
}

}  // namespace scoria
