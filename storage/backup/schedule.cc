#include "storage/backup/schedule.h"

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "base/local_time.h"
#include "base/numbers.h"
#include "base/text.h"

namespace scoria {
namespace {

using Words = std::vector<std::string>;

constexpr int kDaysInCalendarCycle = 146'097;  // 400 years, after which dates fall on the same weekdays again.

struct Field {
  std::string_view title;
  uint64_t min;
  uint64_t max;
  std::vector<std::string_view> names;  // Of the values from `min` on.
};

constexpr std::pair<std::string_view, std::string_view> kNicknames[] = {
    {"@hourly", "0 * * * *"},  {"@daily", "0 0 * * *"},  {"@midnight", "0 0 * * *"}, {"@weekly", "0 0 * * 0"},
    {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"}, {"@annually", "0 0 1 1 *"}};

uint64_t ParseValue(const std::string& text, const Field& field) {
  const auto named = std::ranges::find(field.names, text);
  if (named != field.names.end()) return field.min + (named - field.names.begin());
  const std::optional<uint64_t> value = ParseUint64(text);
  if (value && *value >= field.min && *value <= field.max) return *value;
  throw std::runtime_error(fmt::format("{} is not {} from {} to {}", Quote(text), field.title, field.min, field.max));
}

// field := item ("," item)*        item := ("*" | value | value "-" value) ["/" step]
std::bitset<60> ParseField(const std::string& text, const Field& field) {
  std::bitset<60> values;
  for (const std::string& item : Words(absl::StrSplit(text, ','))) {
    const Words parts = absl::StrSplit(item, absl::MaxSplits('/', 1));
    const Words ends = absl::StrSplit(parts.front(), absl::MaxSplits('-', 1));
    const bool all = parts.front() == "*";
    const uint64_t step = parts.size() == 2 ? ParseValue(parts.back(), {"a step", 1, 60}) : 1;
    const uint64_t first = all ? field.min : ParseValue(ends.front(), field);
    const uint64_t last = all || ends.size() < parts.size() ? field.max : ParseValue(ends.back(), field);
    if (last < first) throw std::runtime_error(fmt::format("the range {} runs backwards", Quote(item)));
    for (uint64_t value = first; value <= last; value += step) values.set(value);
  }
  return values;
}

Words CronFields(const std::string& text) {
  Words words = absl::StrSplit(text, absl::ByAnyChar(" \t"), absl::SkipEmpty());
  if (words.size() == 5) return words;
  if (words.size() == 1) {
    for (const auto& [nickname, meaning] : kNicknames) {
      if (words.front() == nickname) return CronFields(std::string(meaning));
    }
    const Words time = absl::StrSplit(words.front(), ':');
    if (time.size() == 2) return {time[1], time[0], "*", "*", "*"};
  }
  throw std::runtime_error("a schedule is a time of day, such as 03:30, or the five fields of a cron expression");
}

}  // namespace

Schedule::Schedule(std::string_view text) {
  const Words fields = CronFields(Lowercase(text));
  minutes_ = ParseField(fields[0], {"a minute", 0, 59});
  hours_ = ParseField(fields[1], {"an hour", 0, 23});
  days_ = ParseField(fields[2], {"a day", 1, 31});
  months_ = ParseField(
      fields[3],
      {"a month", 1, 12, {"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"}});
  weekdays_ = ParseField(fields[4], {"a weekday", 0, 7, {"sun", "mon", "tue", "wed", "thu", "fri", "sat"}});
  weekdays_[7] = weekdays_[7] || weekdays_[0];
  either_day_ = !fields[2].starts_with('*') && !fields[4].starts_with('*');
  FirstDayFrom({});
}

bool Schedule::IncludesDay(absl::CivilDay day) const {
  const bool by_date = days_[day.day()];
  const bool by_weekday = weekdays_[static_cast<int>(absl::GetWeekday(day)) + 1];
  return months_[day.month()] && (either_day_ ? by_date || by_weekday : by_date && by_weekday);
}

absl::CivilDay Schedule::FirstDayFrom(absl::CivilDay day) const {
  for (const absl::CivilDay end = day + kDaysInCalendarCycle; day < end; ++day) {
    if (IncludesDay(day)) return day;
  }
  throw std::runtime_error("no day ever matches the schedule");
}

int64_t Schedule::NextAfter(int64_t time_ms) const {
  const absl::Time after = absl::FromUnixMillis(time_ms);
  for (absl::CivilDay day(LocalTimeAt(after));; ++day) {
    day = FirstDayFrom(day);
    for (absl::CivilMinute minute = day; minute < day + 1; ++minute) {
      if (!hours_[minute.hour()] || !minutes_[minute.minute()]) continue;
      absl::CivilMinute shown = minute;
      while (InstantsOf(shown).empty()) ++shown;
      if (const absl::Time due = InstantsOf(shown).front(); due > after) return absl::ToUnixMillis(due);
    }
  }
}

}  // namespace scoria
