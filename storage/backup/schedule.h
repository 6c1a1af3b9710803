#pragma once

#include <absl/time/civil_time.h>

#include <bitset>
#include <cstdint>
#include <string_view>

namespace scoria {

// The minutes of local time at which something is due.
class Schedule {
 public:
  // Takes a time of day ("03:30"), the five fields of a crontab line ("30 3 * * mon-fri"), or "@daily" and its kin.
  // Throws std::runtime_error with the cause, which may be that no such day ever comes.
  explicit Schedule(std::string_view text);

  // The first time due after `time_ms`. One that a change of the clocks skips is still due; one that it repeats, once.
  int64_t NextAfter(int64_t time_ms) const;

 private:
  using Values = std::bitset<60>;

  bool IncludesDay(absl::CivilDay day) const;
  absl::CivilDay FirstDayFrom(absl::CivilDay day) const;

  Values minutes_;
  Values hours_;
  Values days_;
  Values months_;
  Values weekdays_;          // Sunday is both 0 and 7.
  bool either_day_ = false;  // Cron's rule: if both kinds of day are restricted, a day need match only one.
};

}  // namespace scoria
