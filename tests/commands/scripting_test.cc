#include <gmock/gmock.h>

#include <thread>

#include "tests/support/command_test.h"

namespace scoria {
namespace {

using testing::HasSubstr;

class ScriptingTest : public CommandTest {
 protected:
  Value Eval(const std::string& script) { return Run({"EVAL", script, "0"}); }

  // Returns what the script was answered, once `while_busy` has stopped it.
  Value WhileBusy(const Words& command, const std::function<void()>& while_busy) {
    Run("CONFIG SET busy-reply-threshold 1");
    Value answer;
    std::thread runner([&] { answer = NewClient()->Run(command); });
    while (!Run("PING").text.starts_with("BUSY ")) std::this_thread::yield();
    while_busy();
    runner.join();
    return answer;
  }
};

constexpr const char* kCounterLibrary =
    "#!lua name=counter\nlocal calls = 0\n"
    "redis.register_function('count', function() calls = calls + 1 return {calls, redis.call('GET', 'cold')} end)";

TEST_F(ScriptingTest, FailedScriptKeepsItsEarlierWrites) {
  EXPECT_THAT(Eval("redis.call('SET', 'a', 1234567890123456) error('late')").text, HasSubstr("user_script:1: late"));
  Reopen();
  EXPECT_EQ(Run("GET a"), Bulk("1234567890123456"));
}

TEST_F(ScriptingTest, PcallCannotHideARestart) {
  Run("SET cold v");
  Reopen();
  EXPECT_EQ(
      Eval("redis.call('INCR', 'n') local ok, v repeat ok, v = pcall(redis.call, 'GET', 'cold') until ok return v"),
      Bulk("v"));
  EXPECT_EQ(Run("GET n"), Bulk("1"));
}

TEST_F(ScriptingTest, ScriptsWriteWakesABlockedClient) {
  const auto worker = NewClient();
  worker->Send("BLPOP jobs 0");
  EXPECT_EQ(Eval("redis.call('RPUSH', 'jobs', 'a') return redis.call('BLPOP', 'nothing', 0)"), Nil());
  EXPECT_EQ(worker->Receive(), BulkArray({"jobs", "a"}));
}

TEST_F(ScriptingTest, LongWorkLeavesTheNetworkThread) {
  EXPECT_EQ(Eval("return 1"), Integer(1));
  int trips = 0;
  EXPECT_EQ(client().trips_to_worker(), trips);
  for (const char* script :
       {"for i = 1, 1e6 do end", "string.rep('x', 4e6)", "string.find(('a'):rep(60), '.-.-.-b')"}) {
    Eval(script);
    EXPECT_EQ(client().trips_to_worker(), ++trips) << script;
  }
}

TEST_F(ScriptingTest, BusyScriptIsKilledHoweverItResists) {
  for (const char* script :
       {"while true do end", "while true do pcall(function() while true do end end) end",
        "xpcall(function() while true do end end, function() while true do end end)",
        "while true do coroutine.resume(coroutine.create(function() while true do end end)) end"}) {
    const Value answer = WhileBusy({"EVAL", script, "0"}, [&] { EXPECT_EQ(Run("SCRIPT KILL"), Ok()); });
    EXPECT_THAT(answer.text, HasSubstr("Script killed by user")) << script;
  }
  EXPECT_EQ(Run("SCRIPT KILL"), Err("NOTBUSY No scripts in execution right now."));
}

TEST_F(ScriptingTest, BusyFunctionShowsInStatsAndIsKilled) {
  Run({"FUNCTION", "LOAD", "#!lua name=l\nredis.register_function('spin', function() while true do end end)"});
  WhileBusy({"FCALL", "spin", "0"}, [&] {
    EXPECT_EQ(FieldOf(FieldOf(Run("FUNCTION STATS"), "running_script"), "name"), Bulk("spin"));
    EXPECT_EQ(Run("FUNCTION KILL"), Ok());
  });
}

TEST_F(ScriptingTest, SandboxHasNoWayOutAndNothingCarriesOver) {
  for (const char* script :
       {"return io", "return os.execute('true')", "return require('x')", "return dofile('x')", "return debug",
        "return getfenv()", "return loadstring('\\27Lua')()", "table.insert(_G, 1)",
        "getmetatable('').__index.rep = nil", "getmetatable(_G).__index = {}", "loadstring('x = 1')()",
        "return (('a'):rep(3000)):find(('a?'):rep(3000))", "local function f() return 1 + f() end f()",
        "local t = {} t[1] = t return cjson.encode(t)", "return cmsgpack.unpack(('\\145'):rep(100000))",
        "return cjson.decode(('['):rep(100000))", "return unpack({1, 2}, -2147483647)",
        "return unpack({1, 2}, -2147483647, nil)", "table.insert({}, -2^31, 1)"}) {
    EXPECT_EQ(Eval(script).kind, Value::Kind::kError) << script;
  }
  EXPECT_EQ(Eval("return collectgarbage('setpause', 9000)"), Eval("return collectgarbage('setpause', 9000)"));
}

TEST_F(ScriptingTest, MemoryIsBounded) {
  Reopen("--maxmemory 32mb");
  EXPECT_EQ(Eval("local t = {} for i = 1, 1e9 do t[i] = i end"),
            Err("ERR the script needs more than the 4194304 bytes that maxmemory allows one"));
  const std::string doubling = "local t = {('x'):rep(1e4)} for i = 1, 15 do t = {t, t} end return ";
  for (const char* use : {"t", "cjson.encode(t)", "cmsgpack.pack(t)"})
    EXPECT_EQ(Eval(doubling + use).kind, Value::Kind::kError);
}

TEST_F(ScriptingTest, LoadedScriptsStayWhileEvaluatedOnesMakeWay) {
  const std::string loaded = Run({"SCRIPT", "LOAD", "return 'loaded'"}).text;
  for (int i = 0; i < 600; ++i) Eval("return " + std::to_string(i));
  EXPECT_EQ(InfoField(Run("INFO memory"), "number_of_cached_scripts"), "501");
  EXPECT_EQ(Run({"EVALSHA", loaded, "0"}), Bulk("loaded"));
  Run("SCRIPT FLUSH");
  EXPECT_EQ(Run({"EVALSHA", loaded, "0"}), Err("NOSCRIPT No matching script. Please use EVAL."));
}

TEST_F(ScriptingTest, LibraryOutlivesARestartAndRunsOncePerCall) {
  Run("SET cold v");
  ASSERT_EQ(Run({"FUNCTION", "LOAD", kCounterLibrary}), Bulk("counter"));
  Reopen();
  EXPECT_EQ(Run("FCALL count 0"), Array({Integer(1), Bulk("v")}));
  EXPECT_EQ(Run("FCALL count 0"), Array({Integer(2), Bulk("v")}));
}

TEST_F(ScriptingTest, DumpedLibrariesAreRestoredUnlessDamaged) {
  Run({"FUNCTION", "LOAD", kCounterLibrary});
  std::string payload = Run("FUNCTION DUMP").text;
  EXPECT_EQ(Run({"FUNCTION", "RESTORE", payload}), Err("ERR Library 'counter' already exists"));
  Run("FUNCTION FLUSH");
  EXPECT_EQ(Run({"FUNCTION", "RESTORE", payload}), Ok());
  payload[20] ^= 1;
  EXPECT_EQ(Run({"FUNCTION", "RESTORE", payload, "FLUSH"}), Err("ERR DUMP payload version or checksum are wrong"));
  EXPECT_EQ(Run("FCALL count 0"), Array({Integer(1), Nil()}));
}

}  // namespace
}  // namespace scoria
