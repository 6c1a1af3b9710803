#include "storage/backup/schedule.h"

#include <absl/time/time.h>
#include <gmock/gmock.h>

#include "tests/support/local_zone.h"

namespace scoria {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// Both times are in UTC, whatever the schedule's zone.
std::string Next(std::string_view schedule, const std::string& after, const char* zone = "UTC0") {
  const LocalZone local(zone);
  constexpr const char* kFormat = "%Y-%m-%d %H:%M";
  absl::Time time;
  EXPECT_TRUE(absl::ParseTime(kFormat, after, &time, nullptr));
  const int64_t next_ms = Schedule(schedule).NextAfter(absl::ToUnixMillis(time));
  return absl::FormatTime(kFormat, absl::FromUnixMillis(next_ms), absl::UTCTimeZone());
}

TEST(Schedule, ReadsTimesOfDayAndCronExpressions) {
  const std::string friday = "2025-01-31 03:30";
  EXPECT_EQ(Next("03:31", friday), "2025-01-31 03:31");
  EXPECT_EQ(Next("3:30", friday), "2025-02-01 03:30");
  EXPECT_EQ(Next("*/20 * * * *", friday), "2025-01-31 03:40");
  EXPECT_EQ(Next("5/20 * * * *", friday), "2025-01-31 03:45");
  EXPECT_EQ(Next(" 0\t1,2  * * MON-fri ", friday), "2025-02-03 01:00");
  EXPECT_EQ(Next("0 0 * * 7", friday), "2025-02-02 00:00");
  EXPECT_EQ(Next("@weekly", friday), "2025-02-02 00:00");
  EXPECT_EQ(Next("0 0 29 feb *", friday), "2028-02-29 00:00");
  EXPECT_EQ(Next("0 0 15 * tue", friday), "2025-02-04 00:00");
  EXPECT_EQ(Next("0 0 */2 * tue", friday), "2025-02-11 00:00");
}

TEST(Schedule, RunsOnceOnTheDaysThatTheClocksChange) {
  const char* const berlin = LocalZone::kBerlin;
  EXPECT_EQ(Next("02:30", "2025-03-29 12:00", berlin), "2025-03-30 01:00");
  EXPECT_EQ(Next("02:30", "2025-10-25 12:00", berlin), "2025-10-26 00:30");
  EXPECT_EQ(Next("02:30", "2025-10-26 00:30", berlin), "2025-10-27 01:30");
}

TEST(Schedule, KnowsAPosixZone) { EXPECT_EQ(Next("03:00", "2025-01-31 12:00", "JST-9"), "2025-01-31 18:00"); }

TEST(Schedule, SaysWhatIsWrong) {
  const std::pair<const char*, const char*> cases[] = {
      {"24:00", "\"24\" is not an hour"}, {"nightly", "a time of day"},      {"0 3 * *", "five fields"},
      {"*/0 * * * *", "is not a step"},   {"9-1 * * * *", "runs backwards"}, {"0 0 30 2 *", "no day ever"},
      {"1,,2 * * * *", "is not a minute"}};
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { Schedule{bad.first}; }, ThrowsMessage<std::runtime_error>(HasSubstr(bad.second)));
  }
}

}  // namespace
}  // namespace scoria
