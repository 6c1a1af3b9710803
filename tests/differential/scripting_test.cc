#include <gtest/gtest.h>

#include "tests/differential/comparison.h"

namespace scoria {
namespace {

TEST(SameAsRedis, Transactions) {
  const Pattern command = {
      "(SET $key $value|INCR $key|GET $key|HSET $key $member $value|HLEN $key|DEL $key|RENAME $key $key|DBSIZE|"
      "EXPIRE $key $seconds|PUBLISH news $value|SELECT $db|GET|EVAL $script 1 $key)"};
  CompareWithRedis({
      .patterns = {command,
                   command,
                   command,
                   command,
                   {"MULTI"},
                   {"EXEC"},
                   {"EXEC"},
                   {"WATCH {$key}"},
                   {"(DISCARD|UNWATCH|UNWATCH|PING|PING|FLUSHDB|SWAPDB 0 1|NOSUCH)"}},
      .vocabulary = {{"script", {"return redis.call('APPEND', KEYS[1], 'x')"}}},
      .before_looking = {"DISCARD", "UNWATCH"},
  });
}

TEST(SameAsRedis, ScriptsThatRunCommands) {
  CompareWithRedis({
      .patterns = {{"(EVAL|EVAL|EVAL_RO) $script 0 $command $key [$value [$value]]"},
                   {"EVAL $script (1|2|9|-1) $key $command $key"},
                   {"(SET $key $value|HSET $key f $value|DEL $key)"}},
      .vocabulary = {{"command", {"GET", "SET", "INCR", "HSET", "HGETALL", "HGET", "DEL", "TYPE", "MULTI", "NOSUCH"}},
                     {"value", {"", "v", "17"}},
                     {"script",
                      {"return redis.call(unpack(ARGV))", "return redis.pcall(unpack(ARGV))",
                       "return {pcall(redis.call, unpack(ARGV))}",
                       "redis.setresp(3) local r = redis.call(unpack(ARGV)) return type(r) == 'table' and 1 or r",
                       "redis.call('SET', 'undeclared', #ARGV)\nreturn redis.call(unpack(ARGV))",
                       "redis.call('SELECT', 1) return redis.call(unpack(ARGV))",
                       "#!lua flags=no-writes\nreturn redis.call(unpack(ARGV))", "#!lua\nreturn {KEYS, ARGV}"}}},
      .commands = 1000,
  });
}

// A script never blocks, so inside one these commands can be sent whatever their keys hold.
TEST(SameAsRedis, BlockingCommandsThatNeedNotWait) {
  CompareWithRedis({
      .patterns = {{"(RPUSH $key {$member}|ZADD $key {$index $member}|SET $key v|DEL $key)"},
                   {"EVAL $run 0 (BLPOP|BRPOP|BZPOPMIN|BZPOPMAX) {$key} $timeout"},
                   {"EVAL $run 0 (BLMOVE $key $key (LEFT|RIGHT) (LEFT|RIGHT)|BRPOPLPUSH $key $key) $timeout"},
                   {"EVAL $run 0 (BLMPOP|BZMPOP) $timeout #{$key} (LEFT|RIGHT|MIN|MAX) [COUNT $count]"}},
      .vocabulary = {{"run", {"return redis.pcall(unpack(ARGV))"}}, {"timeout", {"0", "0.5", "2", "2", "-1"}}},
      .commands = 600,
  });
}

TEST(SameAsRedis, LuaValuesAndLibraries) {
  const Words expressions = {
      "1, 2.9, -2.9, 1e19, 'a', true, false, nil, 3",
      "{ok = 'fine'}, {err = 'MY bad'}, {double = 1.5}",
      "{map = {a = 1}}, {set = {a = true}}, {big_number = '12'}",
      "{verbatim_string = {format = 'txt', string = 'x'}}",
      "redis.error_reply('one'), redis.error_reply('-TWO words'), redis.status_reply('ok'), redis.error_reply(1)",
      "redis.call('ECHO', 1234567890123456), redis.call('ECHO', 0.1), redis.call('ECHO', 1e19)",
      "redis.call()",
      "redis.call('ECHO', {})",
      "redis.sha1hex('abc')",
      "redis.sha1hex()",
      "redis.setresp(4)",
      "redis.log(9, 'x')",
      "redis.acl_check_cmd('GET', 'a')",
      "redis.acl_check_cmd('NOSUCH')",
      "redis.setresp(3) or true, false",
      "undefined",
      "error('boo')",
      "error({err = 'MY boo'})",
      "error()",
      "error({})",
      "(",
      "rawset(_G, 'x', 1)",
      "setmetatable(_G, {})",
      "(function() x = 1 end)()",
      "(function() redis.call = 1 end)()",
      "(function() string.x = 1 end)()",
      "loadstring('return 1')(), loadstring(string.dump(function() end)) == nil",
      "type(os.clock()), _VERSION",
      "math.randomseed(7) or math.random(100), math.random(5, 500), tostring(math.random())",
      "bit.tohex(65535, -2147483648), bit.band(12, 10), bit.tohex(255, 2)",
      "unpack({}, 0, 2147483647)",
      "unpack({1, 2, 3}, 2), unpack({1, 2}, -1)",
      "table.remove({1, 2, 3}, 1), table.remove({1, 2}), table.remove({}, 5)",
      "cjson.encode({1, {a = 'b/c'}, {}, 1e15, 0.1}), cjson.decode('[1,[2],\"x\",null]')",
      "cjson.decode('{')",
      "cjson.decode_array_with_array_mt(), cjson.encode(cjson.decode('[[]]'))",
      "cjson.encode({setmetatable({}, {__is_cjson_array = true})})",
      "cjson.encode({setmetatable({1, x = 2}, {__is_cjson_array = true})})",
      R"lua((function(json)
              json.decode_array_with_array_mt(true)
              local value = json.decode([=[ [[ ], {}, {"a":[]}, "[]\"[]\\", [null], [[]]] ]=])
              return json.encode(value), #value[1], getmetatable(value).__is_cjson_array, getmetatable(value[2]) == nil,
                     json.decode_array_with_array_mt(), cjson.decode_array_with_array_mt(), json.decode('1')
            end)(cjson.new()))lua",
      "cmsgpack.pack(0, 127, 128, -32, -33, -128, -129, 65535, 65536, -32769, 2^32, -2^31 - 1, 2^53, 0.5, 0.1, 1/0)",
      "cmsgpack.pack('', ('x'):rep(31), ('x'):rep(32), ('x'):rep(256), {}, {1, {2}}, {a = true}, {[2] = false}, nil)",
      "cmsgpack.unpack(cmsgpack.pack(-200, 70000, 'a', {1, {2, 'b'}}, -2^40))",
      "cmsgpack.unpack('\\145')",
      "cmsgpack.unpack('\\193')",
      "cmsgpack.unpack_one('\\1\\2\\3', 1)",
      "cmsgpack.unpack_limit('\\1\\2\\3', 5)",
      "struct.pack('>bHi3<lfd!4bIc2sc0x', -1, 513, -2, 7, 1.5, 0.1, 1, 2, 'abc', 'de', 'f')",
      "struct.size('!bdh')",
      "struct.unpack('>hBc0s', '\\255\\254\\2abc\\0')",
      "struct.unpack('<I2', 'abc', 2)",
      "struct.unpack('i', 'a')",
      "struct.pack('q')",
      "struct.size('s')",
      "coroutine.wrap(function() coroutine.yield(redis.call('PING')) end)()"};
  Words scripts = {"#!lua flags=odd\nreturn 1", "#!js\nreturn 1", "#!lua odd=1\nreturn 1", "#!lua", ""};
  for (const std::string& expression : expressions) scripts.push_back("return {" + expression + "}");
  CompareWithRedis({.patterns = {{"EVAL $script 0", {}, false}}, .vocabulary = {{"script", scripts}}, .commands = 400});
}

TEST(SameAsRedis, Functions) {
  const auto library = [](const std::string& name, const std::string& body) {
    return "#!lua name=" + name + "\n" + body;
  };
  CompareWithRedis({
      .patterns = {{"FUNCTION LOAD [REPLACE] $library"},
                   {"(FCALL|FCALL|FCALL_RO) $function (0|1|3) $key $value"},
                   {"FUNCTION LIST [WITHCODE] [LIBRARYNAME (o*|TWO)]", Unordered},
                   {"FUNCTION (DELETE (one|two|three)|STATS|STATS|KILL|FLUSH [ASYNC])"}},
      .vocabulary =
          {{"function", {"put", "PUT", "get", "fail", "nosuch"}},
           {"library",
            {library("one", "redis.register_function('put', function(k, a) return redis.call('SET', k[1], a[1]) end)"),
             library("two",
                     "redis.register_function{function_name = 'get', flags = {'no-writes'}, description = 'Reads',"
                     "callback = function(k) return redis.call('GET', k[1]) end}"),
             library("three", "redis.register_function('fail', function() error('x') end)"),
             library("three", "redis.register_function('put', function() end)"), library("empty", "return 1"),
             library("broken", "return ("), library("bad-name", ""), "return 1", "#!js name=a\n", "#!lua\n"}}},
      .commands = 1000,
  });
}

TEST(SameAsRedis, AccessRules) {
  CompareWithRedis({
      .patterns = {{"ACL SETUSER $user {$rule}", [](Value& reply) { reply.text = reply.text.substr(0, 30); }, false},
                   {"ACL GETUSER $user"},
                   {"ACL DRYRUN $user (GET $key|SET $key v [GET]|DEL $key|HLEN $key|PUBLISH $key v|PSUBSCRIBE a*|"
                    "CONFIG GET x|SELECT $db|RENAME a b|PING|NOSUCH)"},
                   {"ACL (USERS|LIST|WHOAMI|DELUSER $user|DELUSER default)"}},
      .vocabulary = {{"user", {"reader", "reader", "writer"}},
                     {"rule", {"on",          "off",     ">secret",     "<secret",       "nopass",         "resetpass",
                               "reset",       "~a",      "%R~b",        "%W~b",          "%W~c*",          "~*",
                               "resetkeys",   "&a*",     "allchannels", "resetchannels", "+@all",          "-@all",
                               "+@read",      "+@write", "-@hash",      "+@pubsub",      "+get",           "-set",
                               "+config|get", "-config", "+select|1",   "(+set ~d)",     "clearselectors", "+nosuch",
                               "odd",         "#12"}}},
      .commands = 900,  // Users do not outlive a restart.
  });
}

}  // namespace
}  // namespace scoria
