// What the first release stored, every later one must read, and go on writing to.
#include <gmock/gmock.h>

#include "base/text.h"
#include "storage/backup/jobs.h"
#include "storage/engine/engine.h"
#include "storage/engine/store.h"
#include "storage/maintenance/check.h"
#include "tests/support/fake_clock.h"
#include "tests/support/process.h"
#include "tests/support/test_server.h"
#include "tests/support/values.h"

namespace scoria {
namespace {

using testing::IsEmpty;

void ExpectSmallValues(RedisClient& client) {
  const std::pair<const char*, Value> answers[] = {
      {"MGET string expiring", BulkArray({"hello", "soon"})},
      {"PEXPIRETIME expiring", Integer(4'000'000'000'000)},
      {"HGETALL hash", BulkArray({"a", "1", "b", "2"})},
      {"HPEXPIRETIME timed-hash FIELDS 1 a", Array({Integer(4'000'000'000'001)})},
      {"LRANGE list 0 -1", BulkArray({"a", "b", "c"})},
      {"SMEMBERS integers", BulkArray({"1", "2", "3"})},
      {"SMEMBERS set", BulkArray({"a", "b"})},
      {"ZRANGE zset 0 -1 WITHSCORES", BulkArray({"a", "1.5", "b", "2"})},
      {"GEOHASH places Palermo", BulkArray({"sqc8b49rny0"})},
      {"PFCOUNT sparse", Integer(3)},
      {"FCALL answer 0", Integer(42)},
  };
  for (const auto& [command, answer] : answers) EXPECT_EQ(client.Run(command), answer) << command;
}

void ExpectLargeValues(RedisClient& client) {
  const std::pair<const char*, Value> answers[] = {
      {"GET long-string", Bulk(std::string(20'000, '\0') + "end")},
      {"BITPOS bitmap 1", Integer(100'000)},
      {"HPEXPIRETIME big-hash FIELDS 2 f7 f8", Array({Integer(4'000'000'000'002), Integer(-1)})},
      {"LINDEX big-list 0", Bulk(std::string(3000, 'x'))},
      {"XLEN stream", Integer(999)},
      {"XPENDING stream workers", Array({Integer(2), Bulk("1-1"), Bulk("3-1"), Array({BulkArray({"ann", "2"})})})},
      {"PFADD dense 1 2500 5000", Integer(0)},
  };
  for (const auto& [command, answer] : answers) EXPECT_EQ(client.Run(command), answer) << command;
  EXPECT_NEAR(client.Run("PFCOUNT dense").integer, 5000, 100);

  for (int i = 1; i <= 1000; ++i) {
    const std::string n = std::to_string(i);
    ASSERT_EQ(client.Run("HGET big-hash f" + n), Bulk(n));
    ASSERT_EQ(client.Run("SISMEMBER big-set m" + n), Integer(1));
    ASSERT_EQ(client.Run("ZRANK big-zset m" + n + " WITHSCORE"), Array({Integer(i - 1), Bulk(n)}));
    ASSERT_EQ(client.Run("LINDEX big-list " + n), Bulk("e" + n));
    ASSERT_EQ(client.Run({"XRANGE", "stream", n, n}),
              i == 5 ? Array({}) : Array({Array({Bulk(n + "-1"), BulkArray({"n", n})})}));
    ASSERT_EQ(client.Run("BF.EXISTS bloom " + n), Integer(1));
    ASSERT_EQ(client.Run("CF.EXISTS cuckoo " + n), Integer(1));
  }
  EXPECT_EQ(client.Run("BF.EXISTS bloom absent"), Integer(0));
}

// Format 1 did not keep them, so they are cut as trimming comes to them.
void ExpectStreamToBeCutIntoNodes(RedisClient& client) {
  EXPECT_EQ(client.Run("XTRIM stream MAXLEN ~ 950"), Integer(0));
  EXPECT_EQ(client.Run("XTRIM stream MAXLEN ~ 750"), Integer(200));
  EXPECT_EQ(client.Run("XADD stream MAXLEN ~ 650 2000-1 n 2000"), Bulk("2000-1"));
  EXPECT_EQ(client.Run("XLEN stream"), Integer(700));
  EXPECT_EQ(client.Run("XTRIM stream MINID ~ 2000"), Integer(699));
}

class FrozenFormat : public testing::Test {
 protected:
  void SetUp() override {
    const std::string archive = SourcePath("tests/storage/frozen/format-1.tar.gz");
    ASSERT_EQ(Process({"tar", "--extract", "--file", archive, "--directory", files_.path()}).Wait(), 0);
  }

  static void ExpectContents(const std::string& directory, const Value& logged) {
    const FakeClock clock;
    TestServer server(clock, "--dir " + Quote(directory));
    LocalClient client(*server);
    EXPECT_THAT(CheckStore(server->store()), IsEmpty());
    EXPECT_EQ(server->store().engine().disk.Read<FormatRow>(SystemRowKey(SystemTag::kFormat)).version, kFormatVersion);
    EXPECT_EQ(client.Run("GETDEL logged"), logged);
    EXPECT_EQ(client.Run("DBSIZE"), Integer(20));
    EXPECT_EQ(client.Run("COMPACT"), Ok());
    ExpectSmallValues(client);
    ExpectLargeValues(client);
    ExpectStreamToBeCutIntoNodes(client);
    EXPECT_EQ(client.Run("COPY big-zset new DB 1"), Integer(1));
    client.Run("SELECT 1");
    EXPECT_EQ(client.Run("KEYS *"), BulkArray({"elsewhere", "new"}));
    client.Run("SELECT 2");
    EXPECT_EQ(client.Run("KEYS *"), BulkArray({}));
    EXPECT_THAT(CheckStore(server->store()), IsEmpty());
  }

  TempDirectory files_;
};

TEST_F(FrozenFormat, TheDataDirectoryOpens) { ExpectContents(files_ / "data", Bulk("only")); }

TEST_F(FrozenFormat, TheBackupRestores) {
  Repository backups({files_ / "backups"}, Repository::Access::kRead);
  EXPECT_THAT(Verify(backups).problems, IsEmpty());
  Restore(backups, {.base = {1}}, files_ / "restored");
  ExpectContents(files_ / "restored", Nil());
}

}  // namespace
}  // namespace scoria
