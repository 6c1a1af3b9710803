#include <gmock/gmock.h>

#include <filesystem>

#include "base/checksum.h"
#include "base/text.h"
#include "server/commands/subsystems.h"
#include "storage/backup/backup_service.h"
#include "storage/backup/repository.h"
#include "storage/rocks/data_directory.h"
#include "tests/support/command_test.h"

namespace scoria {
namespace {

namespace fs = std::filesystem;

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

auto Fails(const std::string& words) { return testing::ThrowsMessage<std::runtime_error>(HasSubstr(words)); }

// What a server that starts from `directory` has under the key "k".
Value KeyIn(const std::string& directory) {
  const FakeClock clock;
  TestServer server(clock, "--dir " + Quote(directory));
  return LocalClient(*server).Run("GET k");
}

using CheckpointTest = CommandTest;

TEST_F(CheckpointTest, KeepsTheDataAsItWas) {
  EXPECT_EQ(Run("CHECKPOINT LIST"), BulkArray({}));
  Run("SET k before");
  const std::string path = Run("CHECKPOINT CREATE first").text;
  Run("SET k after");
  EXPECT_EQ(Run("CHECKPOINT CREATE first"), Err("ERR checkpoint 'first' already exists"));
  EXPECT_EQ(KeyIn(Run("CHECKPOINT CREATE").text), Bulk("after"));
  EXPECT_EQ(KeyIn(path), Bulk("before"));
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

// The checkpoints here are a few small files, since a repository does not look inside them.
class RepositoryTest : public testing::Test {
 protected:
  using Files = std::map<std::string, std::string>;

  Repository::Added Add(const Files& files, const Progress& progress = IgnoreProgress) {
    const TempDirectory checkpoint;
    fs::create_directory(checkpoint / "rocksdb");
    for (const auto& [name, bytes] : files) WriteFile(checkpoint / ("rocksdb/" + name), bytes);
    return repository_.Add(checkpoint.path(), 300, progress);
  }

  Files Restored(BackupId id) const {
    const TempDirectory target;
    repository_.Restore(id, target.path());
    Files files;
    for (const fs::path& file : fs::directory_iterator(target / "rocksdb")) files[file.filename()] = ReadFile(file);
    return files;
  }

  int64_t StoredFiles() const { return std::ranges::distance(fs::directory_iterator(directory_ / "files")); }

  TempDirectory directory_;
  Repository repository_{directory_.path(), Repository::Access::kWrite};
};

TEST_F(RepositoryTest, CopiesOnlyTheContentsThatItLacks) {
  const Files first = {{"1.sst", "apples"}, {"2.sst", "pears"}, {"3.log", ""}};
  const Files second = {{"1.sst", "lemons"}, {"9.sst", "pears"}};
  EXPECT_EQ(Add(first).copied_bytes, 11);
  EXPECT_EQ(Add(second).copied_bytes, 6);
  EXPECT_EQ(Restored(1), first);
  repository_.Prune(1);
  EXPECT_THAT(repository_.Ids(), ElementsAre(2));
  EXPECT_EQ(StoredFiles(), 2);
  EXPECT_EQ(Restored(2), second);
  EXPECT_THAT([&] { Restored(1); }, Fails("has no backup 1"));
}

TEST_F(RepositoryTest, ABackupStoppedAtAnyPointHarmsNoEarlierOne) {
  const Files first = {{"1.sst", "apples"}};
  Add(first);
  for (int steps = 0; steps < 4; ++steps) {
    const auto stop = [left = steps](auto...) mutable {
      if (left-- == 0) throw Stopped();
    };
    EXPECT_THROW(Add({{"1.sst", "lemons"}, {"2.sst", "pears"}}, stop), Stopped);
    EXPECT_THAT(repository_.Ids(), ElementsAre(1));
    EXPECT_EQ(Restored(1), first);
  }
  EXPECT_EQ(StoredFiles(), 2);
  repository_.Prune(0);
  EXPECT_EQ(StoredFiles(), 1);
}

TEST_F(RepositoryTest, VerifyAndRestoreCatchAnyChangedByte) {
  Add({{"1.sst", "apples"}});
  const TempDirectory target;
  for (const std::string& path : {directory_ / "backups/1", directory_ / ("files/" + Checksum::Of("apples"))}) {
    const std::string whole = ReadFile(path);
    for (size_t at = 0; at < whole.size(); ++at) {
      std::string changed = whole;
      changed[at] ^= 1;
      for (const std::string& damaged : {changed, whole.substr(0, at)}) {
        WriteFile(path, damaged);
        EXPECT_THAT(repository_.Verify(), ElementsAre(StartsWith("backup 1: ")));
        EXPECT_THROW(repository_.Restore(1, target.path()), std::runtime_error);
        EXPECT_FALSE(DataDirectory::HoldsData(target.path()));
      }
    }
    WriteFile(path, whole);
  }
  EXPECT_THAT(repository_.Verify(), IsEmpty());
  fs::remove(directory_ / ("files/" + Checksum::Of("apples")));
  EXPECT_THAT(repository_.Verify(), ElementsAre(HasSubstr("is missing")));
}

TEST_F(RepositoryTest, NothingIsPrunedWhileAManifestThatStaysIsDamaged) {
  Add({{"1.sst", "apples"}});
  Add({{"1.sst", "lemons"}});
  WriteFile(directory_ / "backups/2", "");
  EXPECT_THAT([&] { repository_.Prune(1); }, Fails("backup 2: its manifest is damaged"));
  EXPECT_THAT(repository_.Ids(), ElementsAre(1, 2));
  EXPECT_EQ(StoredFiles(), 2);
}

TEST_F(RepositoryTest, RefusesAManifestThatNamesAFileElsewhere) {
  Add({{"1.sst", "apples"}});
  WriteFile(directory_ / "backups/1", BackupManifest{.files = {{"../escaped", 6, Checksum::Of("apples")}}}.Encode());
  EXPECT_THAT([&] { Restored(1); }, Fails("a bad entry"));
}

TEST_F(RepositoryTest, HasOneWriterAtATime) {
  EXPECT_THAT([&] { Repository(directory_.path(), Repository::Access::kWrite); }, Fails("in use"));
  EXPECT_THAT(Repository(directory_.path(), Repository::Access::kList).Ids(), IsEmpty());
}

TEST_F(RepositoryTest, HasTheDocumentedFormat) {
  Add({{"CURRENT", ""}});
  const std::string of_nothing = "99aa06d3014798d86001c324468d497f";
  const std::string message =
      "\x08\x01\x10\xac\x02\x1a\x2b\x0a\x07"
      "CURRENT\x1a\x20" +
      of_nothing;
  EXPECT_EQ(ReadFile(directory_ / "backups/1"), message + Checksum::Of(message));
  EXPECT_TRUE(fs::exists(directory_ / ("files/" + of_nothing)));
  WriteFile(directory_ / "backups/1", "\x08\x02" + Checksum::Of("\x08\x02"));
  EXPECT_THAT([&] { Restored(1); }, Fails("it has format 2"));
}

class ScheduledBackupTest : public CommandTest {
 protected:
  ScheduledBackupTest() { Restart(); }

  std::string repository_path() const { return elsewhere_ / "repository"; }
  void Restart() { Reopen("--backup-keep 2 --backup-schedule */5 * * * * --backup-dir " + Quote(repository_path())); }
  std::string AfterStep(std::string_view field) {
    server().subsystems().backups.BackUpIfDue();
    return InfoField(Run("INFO persistence"), field);
  }

  TempDirectory elsewhere_;
};

TEST_F(ScheduledBackupTest, RunsOnScheduleAndKeepsTheNewest) {
  EXPECT_EQ(InfoField(Run("INFO persistence"), "backup_last_status"), "none");
  EXPECT_EQ(AfterStep("backup_last_id"), "1");
  Run("SET k second");
  Advance(99s);  // The clock started at 22:13:20.
  EXPECT_EQ(AfterStep("backup_last_id"), "1");
  Advance(1s);
  EXPECT_EQ(AfterStep("backup_last_time"), "1700000100");
  Run("SET k third");
  Advance(5min);
  EXPECT_EQ(AfterStep("backup_last_status"), "ok");
  EXPECT_TRUE(fs::is_empty(directory() / "checkpoints"));

  const Repository repository(repository_path(), Repository::Access::kRead);
  EXPECT_THAT(repository.Ids(), ElementsAre(2, 3));
  EXPECT_EQ(AfterStep("backup_last_size"), std::to_string(repository.Manifest(3).bytes()));
  repository.Restore(2, elsewhere_ / "restored");
  EXPECT_EQ(KeyIn(elsewhere_ / "restored"), Bulk("second"));
}

TEST_F(ScheduledBackupTest, MissedRunsAreMadeUpOnce) {
  EXPECT_EQ(AfterStep("backup_last_id"), "1");
  Restart();
  EXPECT_EQ(AfterStep("backup_last_id"), "1");
  Advance(72h);
  Restart();
  EXPECT_EQ(AfterStep("backup_last_id"), "2");
  EXPECT_EQ(AfterStep("backup_last_id"), "2");
}

TEST_F(ScheduledBackupTest, AFailureIsShownAndTriedAgain) {
  WriteFile(repository_path(), "in the way");
  EXPECT_EQ(AfterStep("backup_last_status"), "err");
  fs::remove(repository_path());
  EXPECT_THAT(AfterStep("backup_last_error"), HasSubstr("cannot create"));
  Advance(10min);
  EXPECT_EQ(AfterStep("backup_last_status"), "ok");
}

TEST_F(ScheduledBackupTest, AClientCanChangeTheScheduleButNotTheDirectory) {
  EXPECT_THAT(Run({"CONFIG", "SET", "backup-dir", elsewhere_ / "other"}).text, StartsWith("ERR CONFIG SET failed"));
  EXPECT_THAT(Run("CONFIG SET backup-schedule 25:00").text, HasSubstr("is not an hour"));
  ASSERT_EQ(Run("CONFIG SET backup-schedule ''"), Ok());
  EXPECT_EQ(AfterStep("backup_last_status"), "none");
}

}  // namespace
}  // namespace scoria
