// What one release stored, every later one must read, and go on writing to.
#include <gmock/gmock.h>

#include "base/text.h"
#include "storage/backup/jobs.h"
#include "storage/engine/engine.h"
#include "storage/engine/store.h"
#include "tests/support/check_store.h"
#include "tests/support/fake_clock.h"
#include "tests/support/faulty_files.h"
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

// Format 1 did not keep a stream's nodes, so they are cut as trimming comes to them, each with a hundred entries. Since
// format 2 the first node is known to have lost one.
void ExpectStreamToBeTrimmedByNodes(RedisClient& client, int format) {
  const int lost = format == 1 ? 0 : 1;
  EXPECT_EQ(client.Run("XTRIM stream MAXLEN ~ 950"), Integer(0));
  EXPECT_EQ(client.Run("XTRIM stream MAXLEN ~ 750"), Integer(200 - lost));
  EXPECT_EQ(client.Run("XADD stream MAXLEN ~ 650 2000-1 n 2000"), Bulk("2000-1"));
  EXPECT_EQ(client.Run("XLEN stream"), Integer(700 + lost));
  EXPECT_EQ(client.Run("XTRIM stream MINID ~ 2000"), Integer(699 + lost));
}

// The last writes came after the backups, and are only in the log and the archive.
enum class LastWrites { kMissing, kPresent };

void ExpectValuesOfFormat2(RedisClient& client, LastWrites last_writes) {
  std::string spliced = std::string(1000, 's').replace(10, 5, "table");
  if (last_writes == LastWrites::kPresent) spliced.replace(20, 3, "log");
  const std::pair<const char*, Value> answers[] = {
      {"SELECT 3", Ok()},
      {"JSON.GET json", Bulk(R"({"a":[1,2.5,"three",null]})")},
      {"JSON.GET big-json", Bulk("[\"" + std::string(20'000, 'x') + "\",1,2]")},
      {"GET wide", Bulk(std::string(70'000, 'w'))},
      {"GET spliced", Bulk(spliced)},
      {"HGETALL long-field", BulkArray({"a", std::string(100, 'v')})},
      {"SMISMEMBER thinned m1 m2", Array({Integer(0), Integer(1)})},
      {"SELECT 0", Ok()},
  };
  for (const auto& [command, answer] : answers) EXPECT_EQ(client.Run(command), answer) << command;
}

void Unpack(int format, const TempDirectory& into) {
  const std::string archive = SourcePath(fmt::format("tests/storage/frozen/format-{}.tar.gz", format));
  ASSERT_EQ(Process({"tar", "--extract", "--file", archive, "--directory", into.path()}).Wait(), 0);
}

void ExpectToBeWhole(Server& server, RedisClient& client, LastWrites last_writes) {
  EXPECT_THAT(CheckStore(server.store()), IsEmpty());
  EXPECT_EQ(server.store().engine().disk.Read<FormatRow>(SystemRowKey(SystemTag::kFormat)).version, kFormatVersion);
  EXPECT_EQ(client.Run("GETDEL logged"), last_writes == LastWrites::kPresent ? Bulk("only") : Nil());
  EXPECT_EQ(client.Run("DBSIZE"), Integer(20));
  ExpectSmallValues(client);
}

void ExpectContents(int format, const std::string& directory, LastWrites last_writes) {
  const FakeClock clock;
  TestServer server(clock, "--dir " + Quote(directory));
  LocalClient client(*server);
  ExpectToBeWhole(*server, client, last_writes);
  if (format >= 2) ExpectValuesOfFormat2(client, last_writes);
  EXPECT_EQ(client.Run("COMPACT"), Ok());
  ExpectLargeValues(client);
  ExpectStreamToBeTrimmedByNodes(client, format);
  EXPECT_EQ(client.Run("COPY big-zset new DB 1"), Integer(1));
  client.Run("SELECT 1");
  EXPECT_EQ(client.Run("KEYS *"), BulkArray({"elsewhere", "new"}));
  client.Run("SELECT 2");
  EXPECT_EQ(client.Run("KEYS *"), BulkArray({}));
  EXPECT_THAT(CheckStore(server->store()), IsEmpty());
}

class FrozenFormat : public testing::TestWithParam<int> {
 protected:
  void SetUp() override { Unpack(GetParam(), files_); }

  TempDirectory files_;
};

INSTANTIATE_TEST_SUITE_P(Each, FrozenFormat, testing::Range<int>(1, kFormatVersion + 1),
                         testing::PrintToStringParamName());

TEST_P(FrozenFormat, TheDataDirectoryOpens) { ExpectContents(GetParam(), files_ / "data", LastWrites::kPresent); }

TEST_P(FrozenFormat, TheBackupRestores) {
  Repository backups({files_ / "backups"}, Repository::Access::kRead);
  EXPECT_THAT(Verify(backups).problems, IsEmpty());
  Restore(backups, {.base = {1}}, files_ / "restored");
  ExpectContents(GetParam(), files_ / "restored", LastWrites::kMissing);
}

TEST(FrozenFormat2, TheEncryptedArchiveRestoresFromEitherBackup) {
  const TempDirectory files;
  Unpack(2, files);
  for (const std::string base : {"1", "2"}) {  // The first is empty.
    Process restore({ProgramPath("scoria-admin"), "restore", "--from", files / "encrypted", "--key-file", files / "key",
                     "--id", base, "--until", "latest", "--dir", files / base});
    ASSERT_EQ(restore.Wait(), 0) << restore.output();
    ExpectContents(2, files / base, LastWrites::kPresent);
  }
}

TEST(FrozenFormat1, TheMigrationSurvivesAPowerCutAtEachSync) {
  const FakeClock clock;
  uint64_t syncs = 0;
  for (bool has_opened = false; !has_opened; ++syncs) {
    SCOPED_TRACE(syncs);
    const TempDirectory files;
    Unpack(1, files);
    const std::string flags = "--dir " + Quote(files / "data");
    FaultyFiles disk;
    disk.CutPowerAtSync(syncs);
    try {
      const TestServer server(clock, flags, disk.env());
      has_opened = true;
    } catch (const StorageError&) {  // NOLINT(bugprone-empty-catch): where the machine would have stopped.
    }
    disk.TearUnsyncedBytes(/*seed=*/syncs);

    TestServer server(clock, flags);
    LocalClient client(*server);
    ExpectToBeWhole(*server, client, LastWrites::kPresent);
  }
  EXPECT_GT(syncs, 5);
}

}  // namespace
}  // namespace scoria
