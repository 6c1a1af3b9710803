// Deadlines as commands give them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "server/exec/call.h"

namespace scoria {

struct TimeForm {
  int64_t unit_ms;
  bool absolute;

  bool operator==(const TimeForm&) const = default;
};
inline constexpr TimeForm kSeconds{.unit_ms = 1000, .absolute = false};
inline constexpr TimeForm kMilliseconds{.unit_ms = 1, .absolute = false};
inline constexpr TimeForm kUnixSeconds{.unit_ms = 1000, .absolute = true};
inline constexpr TimeForm kUnixMilliseconds{.unit_ms = 1, .absolute = true};

// The form that EX, PX, EXAT or PXAT stands for.
std::optional<TimeForm> TimeFormNamed(std::string_view token);

CommandError InvalidExpireTimeError(const Call& call);

// Throws if it does not fit. The result may be in the past.
int64_t ToDeadline(const Call& call, TimeForm form, int64_t time);

// [EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT unix-time-milliseconds | KEEPTTL or PERSIST]
class DeadlineOption {
 public:
  // `keyword` is the command's alternative to giving a time.
  explicit DeadlineOption(std::string_view keyword) : keyword_(keyword) {}

  // Consumes the option if it comes next. One of them may be repeated, but not mixed with another.
  bool Accept(Arguments& args);

  bool has_time() const { return form_.has_value(); }
  bool has_keyword() const { return has_keyword_; }

  // Throws unless the time is positive. Returns kNoDeadline if none was given.
  int64_t Resolve(const Call& call) const;

  // Gives an existing key the resolved deadline, or takes its deadline away for the keyword, as GETEX does.
  void Apply(Key& key, int64_t deadline_ms) const;

 private:
  std::string_view keyword_;
  bool has_keyword_ = false;
  std::optional<TimeForm> form_;
  std::string_view time_;
};

// [NX | XX | GT | LT]
struct DeadlineConditions {
  bool only_first = false;
  bool only_existing = false;
  bool only_later = false;
  bool only_earlier = false;

  // Consumes one if it comes next.
  bool Accept(Arguments& args);
  int count() const { return only_first + only_existing + only_later + only_earlier; }

  // Having no deadline is later than any.
  bool Allow(int64_t current_ms, int64_t wanted_ms) const {
    if (current_ms == kNoDeadline) return !only_existing && !only_later;
    return !only_first && (!only_later || wanted_ms > current_ms) && (!only_earlier || wanted_ms < current_ms);
  }
};

int64_t ToPositiveDeadline(const Call& call, TimeForm form, std::string_view time);

// Whether a deadline that is being set has come already, so that it deletes its key instead.
inline bool IsAlreadyDue(int64_t deadline_ms, const Transaction& txn) { return deadline_ms <= txn.expiry_clock_ms(); }

// These act on a key that exists, publish Redis's events, and describe what they did.
void ExpireAt(Key& key, int64_t deadline_ms);
bool Persist(Key& key);  // Returns false if it had no deadline.
void DeleteAndNotify(Key& key);

}  // namespace scoria
