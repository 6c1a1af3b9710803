// Checkpoints, and the RDB file that SAVE makes from one.
#include "base/text.h"
#include "server/commands/subsystems.h"
#include "storage/backup/backup_service.h"
#include "storage/rdb/files.h"
#include "tests/backup/backup_test.h"
#include "tests/support/faulty_files.h"
#include "tests/support/process.h"

namespace scoria {
namespace {

namespace fs = std::filesystem;

using testing::HasSubstr;
using testing::StartsWith;

using CheckpointTest = BackupTest;

TEST_F(CheckpointTest, KeepsTheDataAsItWas) {
  EXPECT_EQ(Run("CHECKPOINT LIST"), BulkArray({}));
  Run("SET k before");
  const std::string path = Run("CHECKPOINT CREATE first").text;
  Run("SET k after");
  EXPECT_EQ(Run("CHECKPOINT CREATE first"), Err("ERR checkpoint 'first' already exists"));
  EXPECT_EQ(AskCopy(Run("CHECKPOINT CREATE").text), Bulk("after"));
  EXPECT_EQ(AskCopy(path), Bulk("before"));
  Reopen();
  EXPECT_EQ(Run("CHECKPOINT LIST"), BulkArray({"20231114-221320-000000", "first"}));
  EXPECT_EQ(Run("CHECKPOINT DELETE first"), Ok());
  EXPECT_FALSE(fs::exists(path));
  EXPECT_EQ(Run("CHECKPOINT DELETE first"), Err("ERR no such checkpoint 'first'"));
}

TEST_F(CheckpointTest, NamesCannotLeaveTheDirectory) {
  ASSERT_EQ(Run("SAVE"), Ok());
  for (const std::string& name : Words{"", ".", "..", "../rocksdb", directory() / "elsewhere", "save/rocksdb",
                                       ".backup", "a\r\nb", std::string("save\0x", 6), std::string(129, 'a')}) {
    for (const char* const subcommand : {"CREATE", "DELETE"}) {
      EXPECT_THAT(Run({"CHECKPOINT", subcommand, name}).text, StartsWith("ERR a checkpoint's name is")) << Quote(name);
    }
  }
  EXPECT_EQ(Run("CHECKPOINT LIST"), BulkArray({"save"}));
}

TEST_F(CheckpointTest, ACrashWhileOneIsReplacedLeavesTheOldOrTheNew) {
  const std::string folder = directory() / "checkpoints/";
  Run("SET k old");
  Run("SAVE");
  fs::rename(folder + "save", folder + ".replaced-save");
  Reopen();
  EXPECT_EQ(AskCopy(folder + "save"), Bulk("old"));
  fs::copy(folder + "save", folder + "older", fs::copy_options::recursive);
  Run("SET k new");
  Run("SAVE");
  fs::rename(folder + "older", folder + ".replaced-save");
  Reopen();
  EXPECT_EQ(AskCopy(folder + "save"), Bulk("new"));
  EXPECT_EQ(std::ranges::distance(fs::directory_iterator(folder)), 1);
}

class SaveTest : public BackupTest {
 protected:
  Value AskFile(std::string_view command, std::string_view name = "dump.rdb") const {
    const TempDirectory target;
    rdb::Import({directory() / name}, {.directory = target.path()}, {});
    return AskCopy(target.path(), command);
  }

  void AwaitSave() {
    ASSERT_TRUE(Eventually([&] { return Info("rdb_bgsave_in_progress") == "0"; }));
  }

  std::string SavesAfter(std::chrono::seconds time) {
    Advance(time);
    service().saver().SaveIfDue();
    AwaitSave();
    return Info("rdb_saves");
  }
};

TEST_F(SaveTest, TheUsualJobCopiesAFreshFile) {
  Reopen("--dbfilename mine.rdb");
  Run("SET k v");
  Run("BF.ADD seen a");
  Advance(5s);
  EXPECT_EQ(Run("LASTSAVE"), Integer(1'700'000'000));
  EXPECT_EQ(Run("BGSAVE"), Status("Background saving started"));
  ASSERT_TRUE(Eventually([&] { return Run("LASTSAVE") == Integer(1'700'000'005); }));
  const std::string name = Run("CONFIG GET dbfilename").elements.at(1).text;
  EXPECT_EQ(AskFile("GET k", name), Bulk("v"));
  EXPECT_EQ(AskFile("BF.EXISTS seen a", name), Integer(1));
  EXPECT_EQ(Info("rdb_changes_since_last_save"), "0");
}

TEST_F(SaveTest, TheRulesKeepAFileCurrentOnlyWhileItExists) {
  EXPECT_EQ(Run("CONFIG GET save"), BulkArray({"save", "3600 1 300 100 60 10000"}));
  Run("SET k first");
  EXPECT_EQ(SavesAfter(2h), "0");
  Run("SAVE");
  EXPECT_EQ(SavesAfter(2h), "1");
  Run("SET k second");
  EXPECT_EQ(SavesAfter(0s), "2");
  Run("SET k third");
  EXPECT_EQ(SavesAfter(59min), "2");
  Fill(100, 1);
  EXPECT_EQ(SavesAfter(0s), "3");
  EXPECT_EQ(AskFile("GET k"), Bulk("third"));

  ASSERT_EQ(Run("CONFIG SET save '1 1'"), Ok());
  Run("SET k fourth");
  EXPECT_EQ(SavesAfter(0s), "3");
  Reopen();
  EXPECT_EQ(SavesAfter(1h), "1");
  EXPECT_EQ(AskFile("GET k"), Bulk("fourth"));
  ASSERT_EQ(Run("CONFIG SET save ''"), Ok());
  Run("SET k fifth");
  EXPECT_EQ(SavesAfter(2h), "1");
  EXPECT_THAT(Run("CONFIG SET save '60'").text, StartsWith("ERR CONFIG SET failed"));
}

TEST_F(SaveTest, SaveLinesAddUpAsInRedis) {
  Reopen("--save 900 1 --save 60 5");
  EXPECT_EQ(Run("CONFIG GET save"), BulkArray({"save", "900 1 60 5"}));
  ASSERT_EQ(Run("CONFIG SET save '1 2'"), Ok());
  ASSERT_EQ(Run("CONFIG SET save '3 4'"), Ok());
  EXPECT_EQ(Run("CONFIG GET save"), BulkArray({"save", "3 4"}));
  Reopen("--save 900 1 --save ''");
  EXPECT_EQ(Run("CONFIG GET save"), BulkArray({"save", ""}));
}

TEST_F(SaveTest, WithoutRoomItFailsAndKeepsTheOldFile) {
  FaultyFiles files;
  FakeClock clock;
  TestServer server(clock, "", files.env());
  LocalClient client(*server);
  ASSERT_EQ(client.Run("SAVE"), Ok());
  const std::string saved = ReadFile(server.directory() / "dump.rdb");
  client.Run({"SET", "k", Noise(1 << 20, 0)});
  files.SetCapacity(39 << 20);
  clock.Advance(5s);
  EXPECT_THAT(client.Run("SAVE").text, AllOf(StartsWith("ERR "), HasSubstr("no room")));
  EXPECT_EQ(InfoField(client.Run("INFO"), "rdb_last_bgsave_status"), "err");
  EXPECT_EQ(client.Run("LASTSAVE"), Integer(1'700'000'000));
  EXPECT_EQ(ReadFile(server.directory() / "dump.rdb"), saved);
  EXPECT_FALSE(fs::exists(server.directory() / "dump.rdb.unfinished"));
}

}  // namespace
}  // namespace scoria
