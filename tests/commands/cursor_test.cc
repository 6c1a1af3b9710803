#include <fmt/core.h>

#include "tests/support/command_test.h"

namespace scoria {
namespace {

using CursorTest = CommandTest;

TEST_F(CursorTest, EveryKindSurvivesLuasFourteenDigits) {
  Run({"EVAL",
       "for i = 1, 600 do local m = 'm' .. i redis.call('SADD', 's', m) redis.call('HSET', 'h', m, 1) "
       "redis.call('ZADD', 'z', 1, m) redis.call('SET', m, 1) end",
       "0"});
  for (const auto& [command, expected] :
       {std::pair("'SSCAN', 's'", 600), {"'HSCAN', 'h'", 1200}, {"'ZSCAN', 'z'", 1200}, {"'SCAN'", 603}}) {
    const std::string script = fmt::format(
        "local cursor, seen = 0, 0 repeat local page = redis.call({}, tostring(cursor)) "
        "cursor = cjson.decode(cjson.encode(tonumber(page[1]))) seen = seen + #page[2] until cursor == 0 return seen",
        command);
    EXPECT_EQ(Run({"EVAL", script, "0"}), Integer(expected)) << command;
  }
}

}  // namespace
}  // namespace scoria
