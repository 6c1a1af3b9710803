// What Redis has accepted is carried out as it stands.
#include <fmt/core.h>

#include <filesystem>

#include "base/digest.h"
#include "tests/replication/group.h"

namespace scoria {
namespace {

// A server that has imported these commands from an append-only file.
class Importer : public Node {
 public:
  explicit Importer(const std::vector<Words>& commands, std::string_view flags = "") : Node(Scoria(flags)) {
    Kill();
    std::filesystem::remove_all(directory() / "rocksdb");
    std::string file;
    for (const Words& words : commands) file += EncodeRequest(OwnedRequest(words).view());
    WriteFile(directory() / "appendonly.aof", file);
    Restart();
  }
};

TEST(Upstream, AnApproximateTrimWithALimitIsFollowed) {
  if (NewestRedis().empty()) GTEST_SKIP() << "SCORIA_TEST_REDIS names no redis-server";
  Node redis(Redis(NewestRedis()));
  Node scoria(Scoria("--replicaof 127.0.0.1 " + redis.port()));
  CatchUp(scoria, redis);
  for (int i = 0; i < 250; ++i) redis.Run("XADD s MAXLEN ~ 120 LIMIT 1000 * f v");
  redis.Run("XTRIM s MINID ~ 99999999999999 LIMIT 100");
  ExpectCopy(scoria, redis);
}

TEST(Upstream, TheLastIdOfAStreamMayGoBackPastADeletedOne) {
  Importer scoria({{"XADD", "s", "1-0", "f", "v"},
                   {"XADD", "s", "5-0", "f", "v"},
                   {"XDEL", "s", "5-0"},
                   {"XSETID", "s", "2-0"},
                   {"XADD", "s", "3-0", "f", "v"}});
  EXPECT_EQ(scoria.Run("XLEN s"), Integer(2));
  ExpectSound(scoria);
}

TEST(Upstream, OurLimitOnStringsBindsOnlyOurClients) {
  Importer scoria({{"SETRANGE", "a", "2000000", "x"}, {"SETBIT", "b", "16000000", "1"}}, "--proto-max-bulk-len 1mb");
  EXPECT_EQ(scoria.Run("STRLEN a"), Integer(2'000'001));
  EXPECT_EQ(scoria.Run("STRLEN b"), Integer(2'000'001));
  EXPECT_EQ(scoria.Run("APPEND a x").kind, Value::Kind::kError);
}

TEST(Upstream, JsonCommandsAreFollowed) {
  Importer scoria({{"JSON.SET", "k", "$", R"({"a":[1]})"},
                   {"JSON.ARRAPPEND", "k", "$.a", "2"},
                   {"JSON.SET", "k", "$.a", "0", "NX"},
                   {"JSON.NUMINCRBY", "k", "$.a[*]", "0.5"}});
  EXPECT_EQ(scoria.Run("JSON.GET k"), Bulk(R"({"a":[1.5,2.5]})"));
}

TEST(Upstream, ALibraryThatIsSlowToLoadIsNotTimedAgain) {
  const std::string library =
      "#!lua name=slow\nlocal start = os.clock() while os.clock() < start + 0.7 do end\n"
      "redis.register_function('f', function() return 1 end)";
  Importer scoria({{"FUNCTION", "LOAD", library}});
  EXPECT_EQ(scoria.Run("FCALL f 0"), Integer(1));
}

// Until 7.0, Redis could pass on a script itself, in the place of its writes.
TEST(Upstream, AScriptThatIsPassedOnWholeDoesWhatItDidThere) {
  std::vector<Words> commands = {
      {"EVAL", "redis.call('SET', 'before', 'error') error('late')", "0"},
      {"EVAL", "redis.call('SET', 'random', math.random(1000000))", "0"},
      {"EVAL", "redis.call('SADD', 's', 'b', 'c', 'a') redis.call('RPUSH', 'l', unpack(redis.call('SMEMBERS', 's')))",
       "0"},
      {"EVAL", "return redis.call('INCR', 'n')", "0"}};
  for (int i = 0; i < 600; ++i) commands.push_back({"EVAL", fmt::format("return {}", i), "0"});
  commands.push_back({"EVALSHA", Sha1Hex("return redis.call('INCR', 'n')"), "0"});
  Importer scoria(commands);
  EXPECT_EQ(scoria.Run("MGET before random n"), BulkArray({"error", "170829", "2"}));
  EXPECT_EQ(scoria.Run("LRANGE l 0 -1"), BulkArray({"a", "b", "c"}));
}

TEST(Upstream, MigrateUsesTlsIfTlsClusterSaysSo) {
  const TempDirectory keys;
  ASSERT_EQ(Process({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                     "-subj", "/CN=group", "-keyout", keys / "key", "-out", keys / "crt"})
                .Wait(),
            0);
  const std::string tls =
      fmt::format("--tls-cert-file {0} --tls-key-file {1} --tls-ca-cert-file {0}", keys / "crt", keys / "key");
  const int port = UnusedPort();
  Node target(Scoria(fmt::format("{} --tls-port {} --requirepass secret", tls, port)), "secret");
  Node source(Scoria(tls + " --tls-cluster yes"));
  source.Run("SET k v");
  EXPECT_EQ(source.Run(fmt::format("MIGRATE 127.0.0.1 {} k 0 60000 AUTH secret", port)), Ok());
  EXPECT_EQ(target.Run("GET k"), Bulk("v"));
}

}  // namespace
}  // namespace scoria
