// Moving in from a real Redis, and out again.
#include <fmt/core.h>

#include <filesystem>

#include "tests/replication/group.h"

namespace scoria {
namespace {

namespace fs = std::filesystem;

using testing::HasSubstr;

constexpr std::string_view kLibrary =
    R"lua(FUNCTION LOAD "#!lua name=l\nredis.register_function('f', function() end)")lua";

class RedisMigration : public testing::Test {
 protected:
  void SetUp() override {
    if (NewestRedis().empty()) GTEST_SKIP() << "SCORIA_TEST_REDIS names no redis-server";
  }

  // A Redis that is being written to all the while moves in, through a dropped link and a crash, and then out.
  void MoveInAndOut(const std::string& program, std::string_view flags, bool newest) {
    Node redis(Redis(program, fmt::format("--requirepass secret {}", flags)), "secret");
    Writer writer(1, newest);
    const auto load = redis.Connect();
    redis.Run(kLibrary);
    writer.Write(*load, 500);
    Node scoria(Scoria("--masterauth secret --replicaof 127.0.0.1 " + redis.port()));
    const auto write_until_up = [&] {
      ASSERT_TRUE(Eventually([&] {
        writer.Write(*load, 20);
        return scoria.Info("master_link_status") == "up" || scoria.Info("master_link_stopped") == "1";
      })) << scoria.process().output();
      writer.Write(*load, 500);
    };
    write_until_up();
    ExpectCopy(scoria, redis);
    ASSERT_EQ(redis.Run("CLIENT KILL TYPE replica"), Integer(1));
    write_until_up();
    CatchUp(scoria, redis);
    writer.Write(*load, 500);
    scoria.Kill();
    writer.Write(*load, 200);
    scoria.Restart();
    write_until_up();
    EXPECT_EQ(load->Run("WAIT 1 0"), Integer(1));
    ExpectCopy(scoria, redis);
    EXPECT_EQ(redis.Info("sync_full"), "1");
    EXPECT_EQ(redis.Info("sync_partial_ok"), "2");

    ASSERT_EQ(scoria.Run("REPLICAOF NO ONE"), Ok());
    writer.Write(scoria.client(), 200);
    scoria.Run("BLPOP nothing 0.03");
    Node back(Redis(NewestRedis()));
    back.Kill();
    Process copy({"redis-cli", "-p", scoria.port(), "--rdb", back.directory() / "dump.rdb"});
    ASSERT_EQ(copy.Wait(), 0) << copy.output();
    back.Restart();
    EXPECT_EQ(ContentsOf(back), ContentsOf(scoria));
    ExpectSound(scoria);
  }

  // Makes one certificate for every server, which is also their authority.
  std::string TlsFlags() {
    Process openssl({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                     "-subj", "/CN=group", "-keyout", files_ / "key", "-out", files_ / "crt"});
    EXPECT_EQ(openssl.Wait(), 0);
    return fmt::format("--tls-cert-file {0} --tls-key-file {1} --tls-ca-cert-file {0} --tls-replication yes",
                       files_ / "crt", files_ / "key");
  }

  // Starts Scoria on a copy of the files of a Redis.
  static Process StartOn(const TempDirectory& directory, const Words& flags) {
    Words command = Scoria(fmt::format("--port {} --dir {}", UnusedPort(), directory.path()));
    command.insert(command.end(), flags.begin(), flags.end());
    return Process(command);
  }

  TempDirectory files_;
};

TEST_F(RedisMigration, FromTheNewestWithoutItsDisk) { MoveInAndOut(NewestRedis(), "--repl-diskless-sync yes", true); }
TEST_F(RedisMigration, FromTheNewestThroughItsDisk) { MoveInAndOut(NewestRedis(), "--repl-diskless-sync no", true); }
TEST_F(RedisMigration, FromDebiansWithoutItsDisk) {
  MoveInAndOut(DebiansRedis(files_), "--repl-diskless-sync yes", false);
}
TEST_F(RedisMigration, FromDebiansThroughItsDisk) {
  MoveInAndOut(DebiansRedis(files_), "--repl-diskless-sync no", false);
}

TEST_F(RedisMigration, OverTls) {
  const std::string tls = TlsFlags();
  const std::string ports[] = {std::to_string(UnusedPort()), std::to_string(UnusedPort())};
  Node redis(Redis(DebiansRedis(files_), fmt::format("{} --tls-port {}", tls, ports[0])));
  Node scoria(Scoria(fmt::format("{} --tls-port {} --replicaof 127.0.0.1 {}", tls, ports[1], ports[0])));
  Node chained(Scoria(fmt::format("{} --replicaof 127.0.0.1 {}", tls, ports[1])));
  CatchUp(scoria, redis);
  Writer(2, /*newest=*/false).Write(redis.client(), 500);
  redis.Run("SELECT 0");
  redis.Run("SET last write");
  ASSERT_TRUE(Eventually([&] { return chained.Run("GET last") == Bulk("write"); }));
  ExpectCopy(scoria, redis);
  EXPECT_EQ(ContentsOf(chained), ContentsOf(redis));
}

TEST_F(RedisMigration, TlsNamesTheHostButNotAnAddress) {
  const std::string tls = TlsFlags();
  for (const std::string host : {"localhost", "127.0.0.1"}) {
    const std::string port = std::to_string(UnusedPort());
    const Process proxy({"stdbuf", "-oL", "openssl", "s_server", "-accept", "127.0.0.1:" + port, "-cert",
                         files_ / "crt", "-key", files_ / "key", "-trace", "-www"});
    const Node scoria(Scoria(fmt::format("{} --replicaof {} {}", tls, host, port)));
    const auto has_traced = [&](std::string_view text) { return proxy.output().find(text) != std::string::npos; };
    ASSERT_TRUE(Eventually([&] { return has_traced("ServerHello"); })) << proxy.output();
    EXPECT_EQ(has_traced("extension_type=server_name"), host == "localhost");
  }
}

TEST_F(RedisMigration, ACommandThatCannotBeAppliedStopsItLoudly) {
  Node redis(Redis(NewestRedis()));
  Node scoria(Scoria());
  scoria.Follow(redis);
  CatchUp(scoria, redis);
  for (const char* const line : {"SET before 1", "MULTI", "SET inside 1", "ARSET array 0 x", "EXEC", "SET after 1"}) {
    redis.Run(line);
  }
  ASSERT_TRUE(Eventually([&] { return scoria.Info("master_link_stopped") == "1"; }));
  EXPECT_THAT(scoria.Info("master_link_error"), HasSubstr("cannot apply \"ARSET\" \"array\""));
  EXPECT_THAT(scoria.process().output(), HasSubstr("REPLICATION HAS STOPPED"));
  EXPECT_EQ(scoria.Run("KEYS *"), BulkArray({"before"}));

  scoria.Run("REPLICAOF NO ONE");
  scoria.Follow(redis);
  ASSERT_TRUE(Eventually([&] { return scoria.Info("master_link_stopped") == "1"; }));
  EXPECT_THAT(scoria.Info("master_link_error"), HasSubstr("in the key \"array\""));
  EXPECT_EQ(scoria.Run("KEYS *"), BulkArray({"before"})) << "a full sync that fails leaves the old data";
}

TEST_F(RedisMigration, AKeyThatIsDueLivesOnForTheCommandsThatFollow) {
  Node redis(Redis(NewestRedis()));
  Node scoria(Scoria("--replicaof 127.0.0.1 " + redis.port()));
  CatchUp(scoria, redis);
  scoria.Kill();
  for (const char* const line : {"MULTI", "SET n 5 PX 20", "HSETEX h PX 20 FIELDS 1 f 5", "INCR n", "HINCRBY h f 1",
                                 "PERSIST n", "HPERSIST h FIELDS 1 f", "EXEC", "BLPOP nothing 0.03"}) {
    redis.Run(line);
  }
  scoria.Restart();
  CatchUp(scoria, redis);
  EXPECT_EQ(scoria.Run("GET n"), Bulk("6"));
  EXPECT_EQ(scoria.Run("HGET h f"), Bulk("6"));
}

TEST_F(RedisMigration, AnEntryThatRedisTookForARepeatIsNotAdded) {
  Node redis(Redis(NewestRedis()));
  Node scoria(Scoria("--replicaof 127.0.0.1 " + redis.port()));
  CatchUp(scoria, redis);
  for (int i = 0; i < 2; ++i) {
    redis.Run("XADD x IDMP producer message * f v");
    redis.Run("XADD x IDMPAUTO producer * f w");
  }
  redis.Run("XCFGSET x IDMP-DURATION 10");
  ExpectCopy(scoria, redis);
  EXPECT_EQ(scoria.Run("XLEN x"), Integer(2));
}

TEST_F(RedisMigration, MigrateMovesKeysInBothDirections) {
  Node redis(Redis(NewestRedis(), "--requirepass secret"), "secret");
  Node scoria(Scoria());
  for (const char* const line : {"SET s v EX 1000", "RPUSH l a b", "ZADD z 1 m", "SET taken ours"}) scoria.Run(line);
  redis.Run("SET taken theirs");
  const auto out = [&](std::string_view rest) {
    return scoria.Run(fmt::format("MIGRATE 127.0.0.1 {} {}", redis.port(), rest));
  };
  EXPECT_THAT(out("s 0 60000").text, HasSubstr("Target instance replied with error: NOAUTH"));
  EXPECT_EQ(out("none 0 60000 AUTH secret"), Status("NOKEY"));
  EXPECT_EQ(out("z 0 60000 COPY AUTH2 default secret"), Ok());
  EXPECT_THAT(out("'' 0 60000 AUTH secret KEYS s taken none l").text, HasSubstr("BUSYKEY"));
  EXPECT_EQ(scoria.Run("KEYS *"), BulkArray({"taken", "z"}));
  EXPECT_GT(redis.Run("TTL s").integer, 0);
  EXPECT_EQ(out("taken 0 60000 REPLACE AUTH secret"), Ok());
  EXPECT_THAT(scoria.Run(fmt::format("MIGRATE 127.0.0.1 {} z 0 1000", UnusedPort())).text, HasSubstr("IOERR"));

  EXPECT_EQ(redis.Run(fmt::format("MIGRATE 127.0.0.1 {} '' 0 60000 REPLACE KEYS s l z taken", scoria.port())), Ok());
  EXPECT_EQ(scoria.Run("LRANGE l 0 -1"), BulkArray({"a", "b"}));
  EXPECT_EQ(scoria.Run("MGET s taken"), BulkArray({"v", "ours"}));
}

TEST_F(RedisMigration, AppendOnlyFilesAreImportedAtStartUp) {
  for (const char* const preamble : {"yes", "no"}) {
    Node redis(Redis(NewestRedis(),
                     fmt::format("--appendonly yes --aof-timestamp-enabled yes --aof-use-rdb-preamble {}", preamble)));
    Writer writer(3);
    redis.Run(kLibrary);
    writer.Write(redis.client(), 500);
    redis.Run("SAVE");
    redis.Run("BGREWRITEAOF");
    ASSERT_TRUE(Eventually([&] { return redis.Info("aof_rewrite_in_progress") == "0"; }));
    writer.Write(redis.client(), 500);
    redis.Run("BLPOP nothing 0.03");
    const auto expected = ContentsOf(redis);
    redis.client().Send("SHUTDOWN");
    redis.process().Wait();

    Node scoria(Scoria("--appendonly yes"));
    scoria.Kill();
    fs::remove_all(scoria.directory() / "rocksdb");
    fs::copy(redis.directory().path(), scoria.directory().path(), fs::copy_options::recursive);
    scoria.Restart();
    EXPECT_EQ(ContentsOf(scoria), expected);
    ExpectSound(scoria);
  }
}

TEST_F(RedisMigration, AnAppendOnlyFileMayBeCutShortButNotDamaged) {
  const auto commands = [](const std::vector<Words>& list) {
    std::string bytes;
    for (const Words& words : list) bytes += EncodeRequest(OwnedRequest(words).view());
    return bytes;
  };
  const auto refusal = [&](const std::string& bytes, const Words& flags) {
    WriteFile(files_ / "appendonly.aof", bytes);
    Process server = StartOn(files_, flags);
    EXPECT_EQ(server.Wait(), 1);
    EXPECT_TRUE(fs::is_empty(files_ / "rocksdb"));
    return server.output();
  };
  const std::string whole = commands({{"SET", "a", "1"}});
  const std::string cut = whole + commands({{"MULTI"}, {"SET", "b", "1"}}) + "*1\r\n$4\r\nEX";
  EXPECT_THAT(refusal(whole + "*1\r\nx" + whole, {}), HasSubstr("appendonly.aof\": at offset 27"));
  EXPECT_THAT(refusal(whole + commands({{"LPUSH", "a", "1"}}), {}),
              HasSubstr("cannot apply \"LPUSH\" \"a\": WRONGTYPE"));
  EXPECT_THAT(refusal(commands({{"CONFIG", "SET", "loglevel", "debug"}}), {}), HasSubstr("does not belong"));
  EXPECT_THAT(refusal(cut, {"--aof-load-truncated", "no"}), HasSubstr("it is cut short, after offset 27"));

  Node scoria(Scoria());
  scoria.Kill();
  fs::remove_all(scoria.directory() / "rocksdb");
  WriteFile(scoria.directory() / "appendonly.aof", cut);
  scoria.Restart();
  EXPECT_EQ(scoria.Run("KEYS *"), BulkArray({"a"}));
  EXPECT_EQ(ReadFile(scoria.directory() / "appendonly.aof"), cut);
}

}  // namespace
}  // namespace scoria
