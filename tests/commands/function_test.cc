// What FCALL locks, and what its library's variables see.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <thread>

#include "tests/support/command_test.h"

namespace scoria {
namespace {

class FunctionTest : public CommandTest {
 protected:
  void Load(std::string_view name, std::string_view variables, std::string_view body) {
    const std::string source = fmt::format(
        "#!lua name={0}\n{1}\nredis.register_function('{0}', function(keys, args) {2} end)", name, variables, body);
    ASSERT_EQ(Run({"FUNCTION", "LOAD", "REPLACE", source}), Bulk(name));
  }
};

// Enough work to leave a network thread, which drops the call.
const std::string kRestart = " for i = 1, 2e5 do end ";

TEST_F(FunctionTest, AQuickCallStaysOnItsNetworkThread) {
  Load("f", "local calls = 0", "calls = calls + 1 return calls + redis.call('INCR', keys[1])");
  const int trips = client().trips_to_worker();
  for (int i = 1; i <= 3; ++i) EXPECT_EQ(Run("FCALL f 1 n"), Integer(2 * i));
  EXPECT_EQ(client().trips_to_worker(), trips);
}

TEST_F(FunctionTest, OtherKeysAndLibrariesAreServedDuringACall) {
  Load("spin", "", "while true do end");
  Load("other", "", "return redis.call('INCR', keys[1])");
  Run("CONFIG SET busy-reply-threshold 0");
  const std::jthread runner([&] { NewClient()->Run("FCALL spin 1 held"); });
  while (FieldOf(Run("FUNCTION STATS"), "running_script") == Nil()) std::this_thread::yield();
  EXPECT_EQ(Run("INCR free"), Integer(1));
  EXPECT_EQ(Run("FCALL other 1 free"), Integer(2));
  EXPECT_EQ(Run("FUNCTION KILL"), Ok());
}

TEST_F(FunctionTest, EachKindOfStateSeesADroppedCallOnce) {
  const std::pair<const char*, const char*> kinds[] = {
      {"local n = 0", "n = n + 1 local seen = n"},
      {"local t = {list = {}}", "table.insert(t.list, 1) local seen = #t.list"},
      {"local t", "t = t or {n = 0} t.n = t.n + 1 local seen = t.n"},
      {"local t = {1, 2, 3, 4, 5}", "table.remove(t) local seen = 5 - #t"},
      {"local n = 0 local t = {f = function() n = n + 1 return n end} t.t = t", "local seen = t.t.f()"},
      {"local t = {[{n = 0}] = true}", "local k = next(t) k.n = k.n + 1 local seen = k.n"},
      {"local t = setmetatable({}, {n = 0})", "local seen = getmetatable(t).n + 1 setmetatable(t, {n = seen})"},
      {"local digit = ('12345'):gmatch('.')", "local seen = tonumber(digit())"},
      {"local c = coroutine.wrap(function() for i = 1, 9 do coroutine.yield(i) end end)", "local seen = c()"},
      {"local t = {} for i = 1, 9000 do t[i] = 0 end", "t[9000] = t[9000] + 1 local seen = t[9000]"},
  };
  for (const auto& [variables, count] : kinds) {
    Load("f", variables, count + (" if args[1] then" + kRestart + "end return seen"));
    EXPECT_EQ(Run("FCALL f 0 restart"), Integer(1)) << variables;
    EXPECT_EQ(Run("FCALL f 0"), Integer(2)) << variables;
    for (const char* const line : {"MULTI", "FCALL f 0", "FCALL f 0 restart"}) Run(line);
    EXPECT_EQ(Run("EXEC"), Array({Integer(3), Integer(4)})) << variables;
  }
}

TEST_F(FunctionTest, ACallThatFailsHasStillHappened) {
  Load("f", "local n = 0", "n = n + 1" + kRestart + "if args[1] then error('late') end return n");
  EXPECT_THAT(Run("FCALL f 0 fail").text, testing::HasSubstr("late"));
  EXPECT_EQ(Run("FCALL f 0"), Integer(2));
}

TEST_F(FunctionTest, ConcurrentCallsThatMeetBusyKeysAreEachCountedOnce) {
  constexpr int kCalls = 150;
  for (const char* const name : {"a", "b"}) {
    Load(name, "local n = 0", "n = n + 1 redis.call('INCR', 'undeclared') return n");
  }
  {
    std::vector<std::jthread> callers;
    for (const char* const line : {"FCALL a 0", "FCALL a 0", "FCALL b 0", "FCALL b 0"}) {
      callers.emplace_back([this, line] {
        const auto caller = NewClient();
        for (int i = 0; i < kCalls; ++i) caller->Run(line);
      });
    }
  }
  EXPECT_EQ(Run("GET undeclared"), Bulk(std::to_string(4 * kCalls)));
  for (const char* const line : {"FCALL a 0", "FCALL b 0"}) EXPECT_EQ(Run(line), Integer(2 * kCalls + 1));
}

}  // namespace
}  // namespace scoria
