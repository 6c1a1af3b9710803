#include <fmt/core.h>

#include "base/text.h"
#include "server/commands/subsystems.h"
#include "storage/backup/backup_service.h"
#include "storage/backup/instant.h"
#include "storage/engine/store.h"
#include "tests/backup/backup_test.h"
#include "tests/support/faulty_files.h"
#include "tests/support/local_zone.h"

namespace scoria {
namespace {

namespace fs = std::filesystem;

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kArchiveFlags = "--backup-archive-hours 48 --backup-keep 1";

class ArchiveTest : public BackupTest {
 protected:
  ArchiveTest() {
    Restart(kArchiveFlags);
    Step();
  }

  // What the background threads would do in the next second.
  void Step() {
    Advance(1s);
    service().Archive();
    service().BackUpIfDue();
  }

  // Returns the instant of its commit.
  int64_t Write(const std::string& value) {
    Advance(1s);
    Run(Words{"SET", "k", value});
    return NowUs();
  }

  void RestoreInto(const std::string& directory, int64_t until_us, std::string_view era = "") const {
    const Repository repository = Open();
    Restore(repository, Timeline::Of(repository).Plan(until_us, era).value(), directory);
  }

  Value AskAt(int64_t until_us, std::string_view era = "") const {
    const TempDirectory target;
    RestoreInto(target.path(), until_us, era);
    return AskCopy(target.path());
  }

  bool IsRestorable(int64_t until_us) const { return Timeline::Of(Open()).Plan(until_us).has_value(); }
  std::string PathOf(const Segment& segment) const { return options_.location + "/archive/" + segment.Name(); }

  std::vector<Segment> Segments() const {
    std::vector<Segment> segments = Open().Segments();
    std::ranges::sort(segments, {}, &Segment::start);
    return segments;
  }
};

TEST_F(ArchiveTest, RestoresToTheMicrosecondAcrossQuietTimesAndRestarts) {
  const int64_t backup_us = NowUs();
  const int64_t first_us = Write("first");
  const int64_t second_us = Write("second");
  Step();
  EXPECT_FALSE(IsRestorable(backup_us - 1));
  EXPECT_EQ(AskAt(backup_us), Nil());
  EXPECT_EQ(AskAt(first_us), Bulk("first"));
  EXPECT_EQ(AskAt(second_us - 1), Bulk("first"));
  EXPECT_FALSE(IsRestorable(NowUs() + 1));
  for (int i = 0; i < 5; ++i) Step();
  EXPECT_EQ(AskAt(NowUs() - 1), Bulk("second"));
  EXPECT_EQ(Segments().size(), 3);  // Only the last of the empty ones stays.

  const int64_t unsent_us = Write("third");
  Advance(1h);
  Restart(fmt::format("{} --databases 20", kArchiveFlags));
  Advance(1s);
  Write("fourth");
  Step();
  Reopen();
  const Repository repository = Open();
  const auto plan = Timeline::Of(repository).Plan(kLatest);
  EXPECT_THAT(repository.Ids(), ElementsAre(1));
  EXPECT_EQ(AskAt(unsent_us + 60'000'000), Bulk("third"));
  EXPECT_EQ(AskAt(kLatest), Bulk("fourth"));
  EXPECT_THAT(Verified().problems, IsEmpty());
  EXPECT_THAT(Verified().remarks, IsEmpty());
}

TEST_F(ArchiveTest, HistoryNamesWhoFlushedAndTheInstantThatUndoesIt) {
  Write("precious");
  Run("ACL SETUSER ann on nopass +@all ~*");
  Run("AUTH ann x");
  for (const char* const command : {"SWAPDB 1 2", "EVAL \"redis.call('FLUSHALL')\" 0", "FLUSHDB"})
    Advance(1s), Run(command);
  Step();
  const std::string history = Admin(0, {"history", options_.location});
  EXPECT_THAT(history, HasSubstr("restorable from 2023-11-14T22:13:21Z to 2023-11-14T22:13:25.999999Z"));
  EXPECT_THAT(history, HasSubstr("2023-11-14T22:13:23Z SWAPDB 1 2 by the user \"ann\" from \""));
  EXPECT_THAT(history,
              testing::ContainsRegex("22:13:24Z FLUSHALL by the user \"ann\" .* --until 2023-11-14T22:13:23.999999Z"));
  EXPECT_THAT(history, HasSubstr("22:13:25Z FLUSHDB of database 0 by"));

  const Words restore = {"restore", "--from", options_.location, "--dir", elsewhere_ / "undone", "--until"};
  const auto until = [&](const Words& time) {
    Words words = restore;
    words.insert(words.end(), time.begin(), time.end());
    return words;
  };
  Admin(2, until({"yesterday"}));
  EXPECT_THAT(Admin(1, until({"2023-11-15T00:00Z"})), HasSubstr("can: 2023-11-14T22:13:25.999999Z before it"));
  EXPECT_THAT(Admin(1, until({"2023-11-01Z"})), HasSubstr("can: 2023-11-14T22:13:21Z after it"));
  EXPECT_THAT(Admin(0, until({"2023-11-14", "23:13:23+01"})), HasSubstr("committed by 2023-11-14T22:13:23Z"));
  EXPECT_EQ(AskCopy(elsewhere_ / "undone"), Bulk("precious"));
}

TEST_F(ArchiveTest, ARestoredCopyCarriesOnAndBothPastsStayRestorable) {
  const int64_t fork_us = Write("shared");
  const int64_t abandoned_us = Write("abandoned");
  Step();
  RestoreInto(elsewhere_ / "copy", fork_us);
  Advance(10min);
  Restart(fmt::format("{} --dir {}", kArchiveFlags, Quote(elsewhere_ / "copy")));
  const int64_t resumed_us = NowUs();
  Step();
  Write("new");
  Step();
  EXPECT_THAT(Open().Ids(), ElementsAre(1));
  EXPECT_EQ(AskAt(abandoned_us), Bulk("abandoned"));
  EXPECT_FALSE(IsRestorable(resumed_us - 60'000'000));
  EXPECT_EQ(AskAt(resumed_us + 1'000'000), Bulk("shared"));
  EXPECT_EQ(AskAt(kLatest), Bulk("new"));
  EXPECT_THAT(Verified().problems, IsEmpty());
  Reopen();
}

TEST_F(ArchiveTest, CatchesUpAfterAnOutageAndShowsItsLagMeanwhile) {
  Step();
  fs::rename(options_.location, elsewhere_ / "away");
  WriteFile(options_.location, "in the way");
  const int64_t written_us = Write("meanwhile");
  Advance(58s);
  Step();
  EXPECT_EQ(Info("backup_archive_status"), "err");
  EXPECT_EQ(Info("backup_archive_lag"), "60");
  fs::remove(options_.location);
  fs::rename(elsewhere_ / "away", options_.location);
  Step();
  EXPECT_EQ(Info("backup_archive_status"), "ok");
  EXPECT_EQ(Info("backup_archive_lag"), "0");
  EXPECT_EQ(AskAt(written_us), Bulk("meanwhile"));
  EXPECT_THAT(Open().Ids(), ElementsAre(1));
}

TEST_F(ArchiveTest, WhenTheBacklogLeavesItBehindItRecordsAGapAndTakesABackup) {
  const int64_t before_us = Write("before");
  Step();
  const int64_t lost_us = Write("lost");
  Restart("--backup-schedule ''");
  Reopen();
  for (const fs::path& file : fs::directory_iterator(directory() / "rocksdb")) {
    if (file.filename().string().starts_with("backlog-")) fs::remove(file);
  }
  Advance(1s);
  Restart(kArchiveFlags);
  Step();
  const int64_t after_us = Write("after");
  Step();
  EXPECT_EQ(Info("backup_archive_gaps"), "1");
  EXPECT_THAT(Open().Ids(), ElementsAre(1, 2));
  EXPECT_EQ(AskAt(before_us), Bulk("before"));
  EXPECT_FALSE(IsRestorable(lost_us));
  EXPECT_EQ(AskAt(after_us), Bulk("after"));
  EXPECT_THAT(Verified().remarks, ElementsAre(HasSubstr("the server could not send those records")));
  EXPECT_THAT(Verified().problems, IsEmpty());
}

TEST_F(ArchiveTest, ABacklogThatCannotBeOpenedForAMomentLeavesNoGap) {
  Step();
  const int64_t written_us = Write("meanwhile");
  server().store().log().Sync();
  const fs::path backlog = directory() / "rocksdb/backlog-0";
  fs::rename(backlog, directory() / "aside");
  fs::create_symlink(backlog, backlog);
  Step();
  EXPECT_EQ(Info("backup_archive_status"), "err");
  fs::rename(directory() / "aside", backlog);
  Step();
  EXPECT_EQ(Info("backup_archive_gaps"), "0");
  EXPECT_EQ(AskAt(written_us), Bulk("meanwhile"));
}

TEST_F(ArchiveTest, OnASmallDiskItGivesWayToWrites) {
  FaultyFiles files;
  files.SetCapacity(64 << 20);
  FakeClock clock;
  options_.location = elsewhere_ / "small";
  TestServer server(clock, fmt::format("{} --backup-dir {}", kArchiveFlags, Quote(options_.location)), files.env());
  BackupService& backups = server->subsystems().backups;
  const auto step = [&] { clock.Advance(1s), backups.Archive(), backups.BackUpIfDue(); };
  step();
  LocalClient client(*server);
  for (int i = 0; i < 60; ++i) ASSERT_EQ(client.Run({"SET", "k", Noise(100'000, i)}), Ok());
  step();
  client.Run("SET k last");
  step();
  EXPECT_EQ(backups.archive_status().gaps, 1);
  EXPECT_THAT(Open().Ids(), ElementsAre(1, 2));
  EXPECT_EQ(AskAt(kLatest), Bulk("last"));
}

TEST_F(ArchiveTest, ARecordLargerThanASegmentTravelsWhole) {
  Write(Noise(9 << 20, 0));
  const int64_t large_us = NowUs();
  Write("small");
  Step();
  EXPECT_TRUE(AskAt(large_us) == Bulk(Noise(9 << 20, 0)));
}

TEST_F(ArchiveTest, VerifyFindsAMissingOrChangedSegmentAndRestoreStopsAtIt) {
  std::vector<int64_t> times_us;
  for (const char* const value : {"a", "b", "c"}) times_us.push_back(Write(value)), Step();
  const std::string path = PathOf(Segments().at(2));
  FlipBit(path, 20);
  EXPECT_THAT(Verified().problems, ElementsAre(HasSubstr("has changed")));
  EXPECT_THROW(AskAt(times_us[1]), CorruptData);
  fs::remove(path);
  EXPECT_THAT(Verified().problems, ElementsAre(HasSubstr("segments are missing")));
  EXPECT_FALSE(IsRestorable(times_us[2]));
  EXPECT_EQ(AskAt(times_us[0]), Bulk("a"));
}

TEST_F(ArchiveTest, KeepsWhatTheLastHoursNeedAndNoMore) {
  std::vector<int64_t> times_us;
  for (int day = 0; day < 5; ++day) {
    Advance(12h);
    times_us.push_back(Write(std::to_string(day)));
    Step();
    Advance(12h);
    Step();
  }
  Add(/*keep=*/1);  // As by hand, knowing nothing of the server's settings.
  const std::vector<BackupId> ids = Open().Ids();
  EXPECT_LE(Open().Manifest(ids[0]).time_ms * 1000, NowUs() - 48 * 3'600'000'000);
  EXPECT_GT(Open().Manifest(ids[1]).time_ms * 1000, NowUs() - 48 * 3'600'000'000);
  EXPECT_EQ(AskAt(NowUs() - 48 * 3'600'000'000), Bulk("2"));
  EXPECT_EQ(AskAt(times_us[4]), Bulk("4"));
  EXPECT_FALSE(IsRestorable(times_us[1]));
  EXPECT_GT(Segments().front().until_us, times_us[1]);
  EXPECT_THAT(Verified().problems, IsEmpty());

  Run("CONFIG SET backup-archive-hours 0");
  Advance(49h);
  Step();
  EXPECT_THAT(Segments(), IsEmpty());
  EXPECT_EQ(Open().Ids().size(), 1);
}

TEST_F(ArchiveTest, GoesOnAfterTheClockWasAYearAhead) {
  Advance(24h * 365);
  Write("future");
  Advance(-24h * 365);
  const int64_t first_us = Write("first");
  Write("second");
  Step();
  EXPECT_EQ(AskAt(first_us), Bulk("first"));
  EXPECT_EQ(AskAt(kLatest), Bulk("second"));
}

TEST(Timeline, WhereServersOverlapItFollowsTheOneThatTookOverAndNamesTheOther) {
  const Timeline timeline(
      {{.id = 1, .time_us = 10, .position = {"old", 0}}},
      {{.first_us = 5, .until_us = 50, .era = "old", .start = 0, .end = 100},
       {.first_us = 20, .until_us = 40, .era = "old", .start = 30, .end = 60},
       {.first_us = 51, .until_us = 90, .era = "old", .start = 100, .end = 200},
       {.first_us = 60, .until_us = 80, .era = "new", .start = 70, .end = 150, .parent_era = "old"}});
  const auto path = [&](int64_t until_us, std::string_view era = "") {
    const RestorePlan plan = timeline.Plan(until_us, era).value();
    std::string text = fmt::format("{} rivals:", plan.rival_eras.size());
    for (const RestorePlan::Step& step : plan.steps)
      text += fmt::format(" {} {}-{}", step.segment.era, step.start, step.end);
    return text;
  };
  EXPECT_EQ(path(55), "0 rivals: old 0-100 old 100-200");
  EXPECT_EQ(path(70), "1 rivals: old 0-70 new 70-150");
  EXPECT_EQ(path(kLatest), "1 rivals: old 0-70 new 70-150");
  EXPECT_EQ(path(70, "ol"), "0 rivals: old 0-100 old 100-200");
}

TEST(Instant, IsReadAsPeopleTypeIt) {
  const LocalZone berlin(LocalZone::kBerlin);
  for (const char* const text :
       {"2026-12-29T14:31:00Z", "2026-12-29t14:31z", " 2026-12-29 14:31:00 UTC ", "2026-12-29T14:31:00.000Z",
        "2026-12-29 15:31", "2026-12-29T15:31:00", "2026-12-29T16:31:00+02:00", "2026-12-29 16:31:00 +0200",
        "2026-12-29T09:31-05", "20261229T143100Z", "20261229T1531", "2026-12-29T14:31:00,0Z"}) {
    EXPECT_EQ(FormatInstant(ParseInstant(text)), "2026-12-29T14:31:00Z") << text;
  }
  EXPECT_EQ(FormatInstant(ParseInstant("2026-12-29")), "2026-12-28T23:00:00Z");
  EXPECT_EQ(FormatInstant(ParseInstant("2026-12-29T15:31:59.123456789")), "2026-12-29T14:31:59.123456Z");
  for (const char* const text : {"", "14:31", "12/29/2026", "2026-02-30", "2026-12-29T25:00Z", "2026-12-29 14:31 EST",
                                 "26-12-29", "infinite-future", "1798554719"}) {
    EXPECT_THAT([&] { ParseInstant(text); }, Fails("is not a time")) << text;
  }
  for (const char* const text : {"2026-03-29 02:30", "2026-10-25 02:30"}) {
    EXPECT_THAT([&] { ParseInstant(text); }, Fails("a change of the clocks"));
  }
}

}  // namespace
}  // namespace scoria
