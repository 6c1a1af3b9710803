// What programs and files that were made for Redis or Valkey count on.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "encoding/rdb/format.h"
#include "encoding/rdb/module.h"
#include "encoding/rdb/payload.h"
#include "server/config/setting.h"
#include "storage/rdb/files.h"
#include "tests/support/command_test.h"

namespace scoria {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

class MovingInTest : public CommandTest {
 protected:
  // Imports one file for each writer, and serves the result.
  void Import(std::initializer_list<std::function<void(rdb::Output&)>> writers) {
    std::vector<std::string> paths;
    for (const auto& write : writers) {
      std::string bytes = "REDIS0011";
      rdb::Output out([&](std::string_view piece) { bytes += piece; });
      write(out);
      out.U8(rdb::Opcode::kEnd);
      out.Fixed(0, 8);
      out.Flush();
      WriteFile(paths.emplace_back(files_ / fmt::format("{}.rdb", paths.size())), bytes);
    }
    rdb::Import(paths, {.directory = files_ / "data"}, {});
    Reopen("--dir " + files_ / "data");
  }

  static void WriteString(rdb::Output& out, std::string_view key) {
    out.U8(rdb::Type::kString);
    out.String(key);
    out.String("v");
  }

  static void WriteLibrary(rdb::Output& out, std::string_view source) {
    out.U8(rdb::Opcode::kFunction);
    out.String(source);
  }

  static void WriteSearchRecord(rdb::Output& out, uint64_t indexes) {
    out.U8(rdb::Opcode::kModuleAuxiliary);
    out.Length(rdb::ModuleId("ft_index0", 23));
    for (const uint64_t number : {uint64_t{1}, indexes}) rdb::WriteModuleUnsigned(out, number);
    out.Length(rdb::kModuleEnd);
  }

  Value Eval(const std::string& script) { return Run(Words{"EVAL", script, "0"}); }

  void TearDown() override { Reopen(); }  // Before the imported directory goes.

 private:
  TempDirectory files_;
};

constexpr std::string_view kGoodLibrary = "#!lua name=good\nserver.register_function('one', function() return 1 end)";

TEST_F(MovingInTest, ShardsBecomeOneServerAndShareTheirLibrary) {
  const auto shard = [](const std::string& key) {
    return [=](rdb::Output& out) { WriteLibrary(out, kGoodLibrary), WriteString(out, key); };
  };
  EXPECT_THAT(
      [&] {
        Import({shard("a"), shard("a")});
      },
      ThrowsMessage<CorruptData>(testing::ContainsRegex("1.rdb.* key \"a\": the key is there twice")));
  EXPECT_THAT(
      [&] {
        Import({shard("a"), [](rdb::Output& out) { WriteLibrary(out, "#!lua name=good\n--"); }});
      },
      ThrowsMessage<CorruptData>(HasSubstr("another version of the library")));
  Import({shard("a"), shard("b"), shard("c")});
  EXPECT_EQ(Run("KEYS *"), BulkArray({"a", "b", "c"}));
  EXPECT_EQ(Run("FUNCTION LIST").elements.size(), 1);
  EXPECT_EQ(Run("FCALL one 0"), Integer(1));
}

TEST_F(MovingInTest, AModuleThatIsNotInUseStopsNothingAndOneThatIsIsNamed) {
  EXPECT_THAT([&] { Import({[](rdb::Output& out) { WriteSearchRecord(out, 2); }}); },
              ThrowsMessage<CorruptData>(HasSubstr("ft_index0 (RediSearch)")));
  const auto with_series = [](rdb::Output& out) {
    out.U8(rdb::Type::kModule);
    out.String("temperatures");
    out.Length(rdb::ModuleId("TSDB-TYPE", 6));
  };
  EXPECT_THAT([&] { Import({with_series}); },
              ThrowsMessage<CorruptData>(testing::ContainsRegex("key \"temperatures\".*TSDB-TYPE .RedisTimeSeries")));
  Import({[](rdb::Output& out) { WriteSearchRecord(out, 0), WriteString(out, "k"), WriteSearchRecord(out, 0); }});
  EXPECT_EQ(Run("GET k"), Bulk("v"));
}

TEST_F(MovingInTest, ALibraryThatDoesNotLoadIsKeptAndSparesTheOthers) {
  Import({[](rdb::Output& out) {
    for (const std::string_view source : {{"#!lua name=bad\nnot lua"}, kGoodLibrary, {"#!js name=other\n"}}) {
      WriteLibrary(out, source);
    }
  }});
  EXPECT_EQ(Run("FCALL one 0"), Integer(1));
  EXPECT_EQ(Run(Words{"FUNCTION", "LOAD", "#!lua name=new\nredis.register_function('two', function() return 2 end)"}),
            Bulk("new"));
  EXPECT_THAT(ToString(Run("FUNCTION LIST WITHCODE")), testing::AllOf(HasSubstr("not lua"), HasSubstr("#!js")));
  EXPECT_EQ(Run("FUNCTION DELETE bad"), Ok());
  EXPECT_EQ(Run("FUNCTION LIST").elements.size(), 3);
}

TEST_F(MovingInTest, APackedScoreKeepsTheSignOfItsZero) {
  using namespace std::string_literals;
  const std::string ziplist = "\x12\0\0\0\x0d\0\0\0\x02\0\0\x01m\x03\x02-0\xff"s;
  ASSERT_EQ(Run(Words{"RESTORE", "z", "0", rdb::SealPayload("\x0c\x12" + ziplist, 6)}), Ok());
  EXPECT_EQ(Run("ZSCORE z m"), Bulk("-0"));
  Run("ZADD z -0 added");
  EXPECT_EQ(Run("ZRANGE z 0 -1 WITHSCORES"), BulkArray({"added", "0", "m", "-0"}));
}

TEST_F(MovingInTest, RestoreSetsIdleTimeAndFrequency) {
  Run("SET k v");
  const std::string payload = Run("DUMP k").text;
  ASSERT_EQ(Run(Words{"RESTORE", "k", "0", payload, "REPLACE", "IDLETIME", "100000"}), Ok());
  Advance(3s);
  EXPECT_EQ(Run("OBJECT IDLETIME k"), Integer(100003));
  for (int frequency = 0; frequency <= 255; ++frequency) {
    ASSERT_EQ(Run(Words{"RESTORE", "k", "0", payload, "REPLACE", "FREQ", std::to_string(frequency)}), Ok());
    ASSERT_EQ(Run("OBJECT FREQ k"), Integer(frequency));
  }
}

TEST_F(MovingInTest, MemoryUsageSeesOneLongFieldAmongManyShortOnes) {
  Eval(
      "for i = 1, 1000 do redis.call('HSET', 'h', i, 'v') end for i = 1, 9000 do redis.call('HSET', 'other', i, 1) "
      "end");
  for (const char* field : {"a", "b", "c"}) {
    Run(Words{"HSET", "h", field, std::string(1 << 20, 'x')});
    EXPECT_NEAR(Run("MEMORY USAGE h").integer, (field[0] - 'a' + 1) << 20, 100'000);
  }
}

TEST_F(MovingInTest, ARenamedCommandAnswersOnlyToItsNewName) {
  Reopen(R"(--rename-command FLUSHALL "" --rename-command config Secret --rename-command HOTKEYS "")");
  EXPECT_THAT(Run("FLUSHALL").text, StartsWith("ERR unknown command"));
  EXPECT_THAT(Run("CONFIG GET databases").text, StartsWith("ERR unknown command"));
  EXPECT_THAT(Eval("return redis.call('flushall')").text, HasSubstr("Unknown Redis command"));
  EXPECT_EQ(Run("SECRET GET databases"), BulkArray({"databases", "16"}));
  EXPECT_EQ(Run("COMMAND INFO flushall config"), Array({Nil(), Nil()}));
  EXPECT_EQ(Run("COMMAND LIST FILTERBY PATTERN flush*"), BulkArray({"flushdb"}));
  Run("ACL SETUSER default -config");
  EXPECT_THAT(Run("SECRET GET databases").text, StartsWith("NOPERM"));
  FakeClock clock;
  for (const char* flags : {"--rename-command flushal x", "--rename-command get set", "--rename-command get"}) {
    EXPECT_THAT([&] { TestServer(clock, flags); }, ThrowsMessage<ConfigError>(HasSubstr("'rename-command'")));
  }
}

TEST_F(MovingInTest, AReplicaNeverClaimsToBeWritable) {
  EXPECT_THAT(Run("CONFIG SET replica-read-only no").text, HasSubstr("cannot take writes"));
  EXPECT_EQ(Run("CONFIG SET replica-read-only yes"), Ok());
  Reopen("--replica-read-only no");
  EXPECT_EQ(Run("CONFIG GET replica-read-only"), BulkArray({"replica-read-only", "yes"}));
}

TEST_F(MovingInTest, RulesMayNameWhatOnlyOtherServersHaveButNothingElse) {
  EXPECT_EQ(Run("ACL SETUSER u on alldbs +@all -@search -ft.create -commandlog|reset +delifeq"), Ok());
  EXPECT_THAT(Run("ACL SETUSER u -flushal").text, HasSubstr("Unknown command"));
  EXPECT_THAT(Run("ACL SETUSER u db=1,2").text, HasSubstr("cannot confine"));
}

TEST_F(MovingInTest, ScriptsDoWhatTheyDidOnRedisOrValkey) {
  EXPECT_EQ(Eval("local t = {} for i = 1, 7999 do t[i] = i end return redis.call('lpush', 'l', unpack(t))"),
            Integer(7999));
  EXPECT_EQ(Eval("redis.set_repl(redis.REPL_NONE) return server.call('INCR', 'n')"), Integer(1));
  EXPECT_THAT(Eval("redis.set_repl(9)").text, HasSubstr("Invalid replication flags"));
  EXPECT_EQ(Eval("return (('-'):rep(9000) .. '+'):find(('%-'):rep(4500) .. ('[-]'):rep(4500) .. '[]+]')"), Integer(1));
  EXPECT_THAT(Eval("return ('a'):find(('a?'):rep(9000))").text, HasSubstr("too complex"));
  EXPECT_EQ(Eval("return {rawget(_G, 'server') == redis, next(string) ~= nil, rawget(_G, 'nothing') == nil}"),
            Array({Integer(1), Integer(1), Integer(1)}));
}

TEST_F(MovingInTest, ASettingOfCjsonLastsUntilScriptFlush) {
  const std::string probe = "return cjson.encode({cjson.decode('[]'), 0.123456})";
  EXPECT_EQ(Eval(probe), Bulk("[{},0.123456]"));
  Eval("cjson.decode_array_with_array_mt(true) cjson.encode_invalid_numbers('null')");
  Eval("cjson.encode_number_precision(3) error('later')");
  Eval("cjson.new().encode_number_precision(1)");
  EXPECT_EQ(Eval(probe), Bulk("[[],0.123]"));
  EXPECT_EQ(Eval("return cjson.encode({0/0})"), Bulk("[null]"));
  Run("SCRIPT FLUSH");
  EXPECT_EQ(Eval(probe), Bulk("[{},0.123456]"));
}

TEST_F(MovingInTest, InfoHasTheFieldsThatMonitorsIndex) {
  Eval("return 1");
  Run(Words{"FUNCTION", "LOAD", std::string(kGoodLibrary)});
  const Value info = Run("INFO");
  EXPECT_GT(std::stoll(InfoField(info, "used_memory_lua")), 10'000);
  EXPECT_GT(std::stoll(InfoField(info, "used_memory_vm_functions")), 10'000);
  EXPECT_GT(std::stod(InfoField(info, "mem_fragmentation_ratio")), 0);
  EXPECT_EQ(InfoField(info, "number_of_functions"), "1");
  EXPECT_EQ(InfoField(info, "latest_fork_usec"), "0");
  EXPECT_EQ(InfoField(info, "rdb_current_bgsave_time_sec"), "-1");
}

}  // namespace
}  // namespace scoria
