// scoria-admin's preflight and compare, on real servers.
#include <fmt/core.h>

#include <thread>

#include "tests/replication/group.h"

namespace scoria {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class MoveTools : public testing::Test {
 protected:
  void SetUp() override {
    if (NewestRedis().empty()) GTEST_SKIP() << "SCORIA_TEST_REDIS names no redis-server";
  }

  static std::string Admin(int exit_code, const std::string& command, const Node& source, Words flags = {}) {
    flags.insert(flags.begin(), {ProgramPath("scoria-admin"), command, "--source", "127.0.0.1:" + source.port()});
    Process admin(flags);
    EXPECT_EQ(admin.Wait(), exit_code) << admin.output();
    return admin.output();
  }

  static std::string Compare(int exit_code, const Node& source, const Node& target) {
    return Admin(exit_code, "compare", source,
                 {"--target", "127.0.0.1:" + target.port(), "--patience", exit_code == 0 ? "300" : "0"});
  }

  // Each value takes several pages.
  static void Fill(Node& node) {
    node.Run("SELECT 2");
    ASSERT_EQ(node.Run({"EVAL", R"(
        for i = 1, 300 do
          redis.call('RPUSH', 'list', i) redis.call('SADD', 'set', 'm' .. i) redis.call('ZADD', 'zset', i / 7, i)
          redis.call('HSET', 'hash', i, i) redis.call('XADD', 'stream', i, 'f', i) redis.call('PFADD', 'hll', i)
          redis.call('SET', 'key' .. i, i)
        end
        redis.call('SET', 'string', string.rep('x', 600000), 'EXAT', 4000000000)
        redis.call('XGROUP', 'CREATE', 'stream', 'g', 0)
        redis.call('XREADGROUP', 'GROUP', 'g', 'c', 'COUNT', 290, 'STREAMS', 'stream', '>'))",
                        "0"}),
              Nil());
  }
};

TEST_F(MoveTools, CompareNamesEachKindOfDifference) {
  Node redis(Redis(NewestRedis()));
  Node scoria(Scoria());
  Fill(redis);
  Fill(scoria);
  redis.Run("PFCOUNT hll");
  EXPECT_THAT(Compare(1, scoria, scoria), HasSubstr("are one server"));
  EXPECT_THAT(Compare(0, redis, scoria), HasSubstr("Compared 307 keys. The two servers hold the same data."));

  for (const char* change : {"LSET list 299 x", "SMOVE set extra m7", "ZINCRBY zset 1e-9 5", "SETRANGE string 599999 y",
                             "HEXPIRE hash 9000 FIELDS 1 200", "XCLAIM stream g c 0 280 RETRYCOUNT 2", "DEL key1",
                             "EXPIRE key2 9000", "SUNIONSTORE key3 set", "SELECT 5", "SET \"new\\nline\" v",
                             R"lua(FUNCTION LOAD "#!lua name=l\nredis.register_function('f', function() end)")lua"}) {
    scoria.Run(change);
  }
  const std::string report = Compare(3, redis, scoria);
  for (const char* line :
       {R"("list" in database 2 has another value)", R"("set" in database 2 has another value)",
        R"("zset" in database 2 has another value)", R"("string" in database 2 has another value)",
        R"("hash" in database 2 has other deadlines for its fields)",
        R"("stream" in database 2 has other consumer groups)", R"("key1" in database 2 is missing from the target)",
        R"("key2" in database 2 has another deadline)", R"("key3" in database 2 has another type)",
        R"("extra" in database 2 is only in the target)", R"("new\nline" in database 5 is only in the target)",
        "libraries", "Differences: 12."}) {
    EXPECT_THAT(report, HasSubstr(line));
  }
  scoria.Run("FLUSHALL");
  EXPECT_THAT(Compare(3, redis, scoria), HasSubstr("stopped at that many findings"));
}

TEST_F(MoveTools, CompareWorksWhileTheTargetFollowsABusySource) {
  Node redis(Redis(NewestRedis()));
  Fill(redis);
  Node scoria(Scoria("--replicaof 127.0.0.1 " + redis.port()));
  CatchUp(scoria, redis);
  const std::jthread writer([client = redis.Connect()](const std::stop_token& stop) {
    client->Run("SELECT 2");
    for (int i = 0; !stop.stop_requested(); ++i) {
      client->Run(fmt::format("INCR key{}", i % 300));
      client->Run("INCR busy");
      client->Run("WAIT 1 1000");  // However slow the follower is here, it stays within sight.
    }
  });
  Compare(0, redis, scoria);
}

TEST_F(MoveTools, PreflightSaysWhatWouldNotCarryOver) {
  Node redis(Redis(NewestRedis(), "--requirepass secret --maxmemory 500mb --maxmemory-policy allkeys-lru"), "secret");
  Fill(redis);
  EXPECT_THAT(Admin(1, "preflight", redis), HasSubstr("NOAUTH"));
  const Words flags = {"--source-password", "secret", "--maxmemory", "32mb"};
  std::string report = Admin(0, "preflight", redis, flags);
  EXPECT_THAT(report, HasSubstr("307 keys take about 1 MB. Allow 1024 MB"));
  EXPECT_THAT(report, HasSubstr("set 'maxdisk 500mb'"));
  EXPECT_THAT(report, HasSubstr("The ACL user \"default\""));

  redis.Run("VADD vectors VALUES 2 1 0 a");
  redis.Run({"SADD", "set", std::string(9 << 20, 'm')});
  redis.Run({"RPUSH", "list", std::string(5 << 20, 'e')});
  redis.Run("CONFIG SET replica-read-only no");
  report = Admin(3, "preflight", redis, flags);
  EXPECT_THAT(report, HasSubstr(R"(The type "vectorset": 1 keys, such as "vectors" in database 2)"));
  EXPECT_THAT(report, HasSubstr(R"(member of over 8 MB: 1 keys, such as "set")"));
  EXPECT_THAT(report, ContainsRegex("A value of over 4 MB.*: 2 keys"));
  EXPECT_THAT(report, ContainsRegex("The command \"(vadd|VADD)\""));
  EXPECT_THAT(report, HasSubstr("The setting 'replica-read-only'"));
  EXPECT_THAT(report, Not(HasSubstr("secret")));
}

}  // namespace
}  // namespace scoria
