#include "base/local_time.h"

#include <ctime>

namespace scoria {
namespace {

absl::Duration UtcOffsetAt(absl::Time instant) {
  const std::time_t seconds = absl::ToTimeT(instant);
  std::tm local{};
  tzset();
  localtime_r(&seconds, &local);
  return absl::Seconds(local.tm_gmtoff);
}

}  // namespace

absl::CivilSecond LocalTimeAt(absl::Time instant) {
  return absl::ToCivilSecond(instant + UtcOffsetAt(instant), absl::UTCTimeZone());
}

std::vector<absl::Time> InstantsOf(absl::CivilSecond local) {
  const absl::Time in_utc = absl::FromCivil(local, absl::UTCTimeZone());
  std::vector<absl::Time> instants;
  for (const absl::Time nearby : {in_utc - absl::Hours(24), in_utc + absl::Hours(24)}) {
    const absl::Time instant = in_utc - UtcOffsetAt(nearby);
    if (LocalTimeAt(instant) == local && (instants.empty() || instants.back() != instant)) instants.push_back(instant);
  }
  return instants;
}

}  // namespace scoria
