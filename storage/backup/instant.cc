#include "storage/backup/instant.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <stdexcept>

#include "base/local_time.h"
#include "base/text.h"

namespace scoria {
namespace {

constexpr size_t kBasicDateDigits = 8;

// In capitals, without spaces, and with the punctuation that the basic form (20261229T1431) leaves out.
std::string Regular(std::string_view typed) {
  std::string text = absl::StrReplaceAll(Uppercase(typed), {{"UTC", "Z"}, {"GMT", "Z"}, {",", "."}, {"\t", " "}});
  absl::StripAsciiWhitespace(&text);
  if (const size_t space = text.find(' '); space != text.npos && text.find('T') == text.npos) text[space] = 'T';
  std::erase(text, ' ');
  const auto digits_at = [&](size_t at) {
    return std::min(text.find_first_not_of("0123456789", at), text.size()) - at;
  };
  if (digits_at(0) == kBasicDateDigits) text.insert(6, "-").insert(4, "-");
  if (const size_t t = text.find('T'); t != text.npos) {
    const size_t digits = digits_at(t + 1);
    if (digits == 6) text.insert(t + 5, ":");
    if (digits == 6 || digits == 4) text.insert(t + 3, ":");
  }
  return text;
}

}  // namespace

int64_t ParseInstant(std::string_view text) {
  const std::string regular = Regular(text);
  absl::Time time;
  const auto reads_as = [&](const std::string& format) {
    return absl::ParseTime(format, regular, &time, nullptr) && time > absl::UnixEpoch() &&
           time != absl::InfiniteFuture();
  };
  for (const std::string format : {"%E4Y-%m-%dT%H:%M:%E*S", "%E4Y-%m-%dT%H:%M", "%E4Y-%m-%d"}) {
    if (format.ends_with('d') ? reads_as(format + 'Z') : reads_as(format + "%Ez")) return absl::ToUnixMicros(time);
    if (!reads_as(format)) continue;
    const absl::TimeZone::CivilInfo typed = absl::UTCTimeZone().At(time);
    const std::vector<absl::Time> instants = InstantsOf(typed.cs);
    if (instants.size() == 1) return absl::ToUnixMicros(instants.front() + typed.subsecond);
    throw std::runtime_error(Quote(text) + " falls in a change of the clocks: give its offset too, such as +01:00");
  }
  throw std::runtime_error(Quote(text) + " is not a time such as 2026-12-29T14:31:59Z or '2026-12-29 15:31+01:00'");
}

std::string FormatInstant(int64_t time_us) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E*SZ", absl::FromUnixMicros(time_us), absl::UTCTimeZone());
}

}  // namespace scoria
