#include "base/text.h"
#include "storage/backup/backup_service.h"
#include "tests/backup/backup_test.h"

namespace scoria {
namespace {

namespace fs = std::filesystem;

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

constexpr const char* kScheduleFlags = "--backup-keep 2 --backup-schedule */5 * * * *";

class ScheduledBackupTest : public BackupTest {
 protected:
  ScheduledBackupTest() { Restart(kScheduleFlags); }

  std::string AfterStep(std::string_view field) {
    service().BackUpIfDue();
    return Info(field);
  }
};

TEST_F(ScheduledBackupTest, RunsOnScheduleAndKeepsTheNewest) {
  EXPECT_EQ(Info("backup_last_status"), "none");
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

  EXPECT_THAT(Open().Ids(), ElementsAre(2, 3));
  EXPECT_EQ(AfterStep("backup_last_size"), std::to_string(Open().Manifest(3).bytes()));
  EXPECT_EQ(AskBackup(2), Bulk("second"));
}

TEST_F(ScheduledBackupTest, MissedRunsAreMadeUpOnce) {
  EXPECT_EQ(AfterStep("backup_last_id"), "1");
  Restart(kScheduleFlags);
  EXPECT_EQ(AfterStep("backup_last_id"), "1");
  Advance(72h);
  Restart(kScheduleFlags);
  EXPECT_EQ(AfterStep("backup_last_id"), "2");
  EXPECT_EQ(AfterStep("backup_last_id"), "2");
}

TEST_F(ScheduledBackupTest, AFailureIsShownAndTriedAgain) {
  WriteFile(options_.location, "in the way");
  EXPECT_EQ(AfterStep("backup_last_status"), "err");
  fs::remove(options_.location);
  EXPECT_THAT(AfterStep("backup_last_error"), HasSubstr("cannot create"));
  Advance(10min);
  EXPECT_EQ(AfterStep("backup_last_status"), "ok");
}

TEST_F(ScheduledBackupTest, GoesOnAfterTheClockWasAYearAhead) {
  Advance(24h * 365);
  EXPECT_EQ(AfterStep("backup_last_id"), "1");
  Advance(-24h * 365);
  EXPECT_EQ(AfterStep("backup_last_time"), "1700000000");

  fs::remove_all(options_.location);
  WriteFile(options_.location, "in the way");
  Advance(24h * 365);
  EXPECT_EQ(AfterStep("backup_last_status"), "err");
  fs::remove(options_.location);
  Advance(-24h * 365 + 5min);
  EXPECT_EQ(AfterStep("backup_last_time"), "1700000300");
}

TEST_F(ScheduledBackupTest, ShowsABackupThatWasMadeByHand) {
  EXPECT_EQ(AfterStep("backup_last_id"), "1");
  Advance(7s);
  Add();
  EXPECT_EQ(AfterStep("backup_last_id"), "2");
  EXPECT_EQ(Info("backup_last_time"), "1700000007");
}

TEST_F(ScheduledBackupTest, AServerThatHasLostItsDiskDoesNotTakeTheRepositoryOver) {
  AfterStep("backup_last_id");
  Restart("--backup-keep 1 --dir " + Quote(elsewhere_ / "empty"));
  EXPECT_THAT(AfterStep("backup_last_error"), HasSubstr("another store"));
  EXPECT_EQ(Info("backup_last_time"), "0");
  EXPECT_THAT(Open().Ids(), ElementsAre(1));
  Reopen();
}

TEST_F(ScheduledBackupTest, AClientCanChangeTheScheduleButNoPath) {
  for (const char* const setting : {"backup-dir", "backup-key-file", "dbfilename"}) {
    EXPECT_THAT(Run({"CONFIG", "SET", setting, "other"}).text, StartsWith("ERR CONFIG SET failed"));
  }
  EXPECT_THAT(Run("CONFIG SET backup-schedule 25:00").text, HasSubstr("is not an hour"));
  ASSERT_EQ(Run("CONFIG SET backup-schedule ''"), Ok());
  EXPECT_EQ(AfterStep("backup_last_status"), "none");
}

}  // namespace
}  // namespace scoria
