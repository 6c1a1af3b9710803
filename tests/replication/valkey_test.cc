// Moving in from a real Valkey.
#include <fmt/core.h>

#include <filesystem>

#include "base/text.h"
#include "tests/replication/group.h"

namespace scoria {
namespace {

class FromValkey : public testing::Test {
 protected:
  void SetUp() override {
    if (NewestValkey().empty()) GTEST_SKIP() << "SCORIA_TEST_VALKEY names no valkey-server";
  }

  // With what is Valkey's own: its hashes with deadlines, however late, its polygons, and its name in scripts.
  static void Fill(Node& valkey, uint64_t seed) {
    Writer(seed, /*newest=*/false).Write(valkey.client(), 300);
    for (
        const char* command : {
            "SELECT 0",
            "HSETEX timed EX 100000 FIELDS 2 a 1 b 2",
            "HSET timed c 3 far 4",
            "HPEXPIREAT timed 9000000000000000000 FIELDS 1 far",
            "HINCRBYFLOAT timed a 0.5",
            "HGETEX timed PERSIST FIELDS 1 b",
            "GEOADD places 13.36 38.11 a 15.08 37.50 b 12.75 38.78 c 17.24 38.78 d",
            "GEOSEARCHSTORE near places BYPOLYGON 3 12 37 12 39 18 39",
            "SET lock token",
            "DELIFEQ lock token",
            R"lua(FUNCTION LOAD REPLACE "#!lua name=l\nserver.register_function('f', function() return server.call('INCR', 'calls') end)")lua",
            "FCALL f 0",
        }) {
      ASSERT_NE(valkey.Run(command).kind, Value::Kind::kError) << command;
    }
  }

  static void ExpectSame(Node& scoria, Node& valkey) {
    Process compare({ProgramPath("scoria-admin"), "compare", "--source", "127.0.0.1:" + valkey.port(), "--target",
                     "127.0.0.1:" + scoria.port()});
    EXPECT_EQ(compare.Wait(), 0) << compare.output();
    EXPECT_EQ(scoria.Run("HPEXPIRETIME timed FIELDS 1 far"), Array({Integer(9'000'000'000'000'000'000)}));
    EXPECT_EQ(scoria.Run("ZRANGE near 0 -1"), BulkArray({"a", "c", "d"}));
  }
};

TEST_F(FromValkey, FollowsItLive) {
  Node valkey(Redis(NewestValkey()));
  Fill(valkey, 1);
  Node scoria(Scoria("--replicaof 127.0.0.1 " + valkey.port()));
  CatchUp(scoria, valkey);
  ExpectSame(scoria, valkey);
  valkey.Run("FLUSHALL");
  Fill(valkey, 2);
  CatchUp(scoria, valkey);
  ExpectSame(scoria, valkey);
  ExpectSound(scoria);
}

TEST_F(FromValkey, ReadsItsFilesAndPayloads) {
  Node valkey(Redis(NewestValkey(), "--appendonly yes --appendfsync always"));
  Fill(valkey, 1);
  valkey.Run("BGREWRITEAOF");
  ASSERT_TRUE(Eventually([&] { return valkey.Info("aof_rewrite_in_progress") == "0"; }));
  Fill(valkey, 2);
  valkey.Run("SAVE");
  for (const char* file : {"dump.rdb", "appendonlydir"}) {
    Node scoria(Scoria());
    scoria.Kill();
    std::filesystem::remove_all(scoria.directory().path());
    std::filesystem::create_directory(scoria.directory().path());
    std::filesystem::copy(valkey.directory() / file, scoria.directory() / file);
    scoria.Restart();
    ExpectSame(scoria, valkey);
    EXPECT_EQ(scoria.Run("FCALL f 0"), Integer(std::stoll(valkey.Run("GET calls").text) + 1));
    ASSERT_EQ(scoria.Run({"RESTORE", "again", "0", valkey.Run("DUMP timed").text}), Ok());
    EXPECT_EQ(scoria.Run("HPEXPIRETIME again FIELDS 3 a b far"), valkey.Run("HPEXPIRETIME timed FIELDS 3 a b far"));
    EXPECT_EQ(scoria.Run({"RESTORE", "again", "0", scoria.Run("DUMP timed").text, "REPLACE"}), Ok());
    EXPECT_EQ(scoria.Run("HPEXPIRETIME again FIELDS 1 far"), Array({Integer((int64_t{1} << 46) - 1)}));
  }
}

TEST_F(FromValkey, TakesItsSettingsAndUsers) {
  const TempDirectory files;
  WriteFile(files / "users.acl", "");
  Node valkey(Redis(NewestValkey(), "--primaryauth secret --aclfile " + files / "users.acl"));
  valkey.Run("ACL SETUSER app on >pw ~app:* +@all -commandlog -@dangerous");
  ASSERT_EQ(valkey.Run("ACL SAVE"), Ok());
  std::string text;
  const Value settings = valkey.Run("CONFIG GET *");
  for (size_t i = 0; i < settings.elements.size(); i += 2) {
    const std::string& value = settings.elements[i + 1].text;
    text += fmt::format("{} {}\n", settings.elements[i].text, value.empty() ? Quote(value) : value);
  }
  WriteFile(files / "valkey.conf", text);
  Node scoria({ProgramPath("scoria-server"), files / "valkey.conf"});
  EXPECT_EQ(scoria.Run("CONFIG GET masterauth"), BulkArray({"masterauth", "secret"}));
  EXPECT_EQ(scoria.Run("AUTH app pw"), Ok());
  EXPECT_EQ(scoria.Run("SET app:k v"), Ok());
  EXPECT_THAT(scoria.Run("FLUSHALL").text, testing::StartsWith("NOPERM"));
}

TEST_F(FromValkey, FindsTheSameMembersInAPolygon) {
  Node valkey(Redis(NewestValkey()));
  Node scoria(Scoria());
  Generator random(1, {});
  const auto add_position = [&](Words& words, int span) {
    for (const int origin : {10, 20}) words.push_back(fmt::format("{}", origin + span * (random.Below(9973) / 9973.0)));
  };
  for (const int span : {1, 10, 40}) {
    Words add = {"GEOADD", std::to_string(span)};
    for (int i = 0; i < 100; ++i) add_position(add, span), add.push_back(std::to_string(i));
    ASSERT_EQ(scoria.Run(add), valkey.Run(add));
    for (int corners = 3; corners < 20; ++corners) {
      Words search = {"GEOSEARCH", add[1], "ASC", "WITHDIST", "BYPOLYGON", std::to_string(corners)};
      for (int i = 0; i < corners; ++i) add_position(search, span);
      EXPECT_EQ(scoria.Run(search), valkey.Run(search));
    }
  }
}

}  // namespace
}  // namespace scoria
