#include "server/commands/common/deadlines.h"

namespace scoria {
namespace {

struct TimeOption {
  std::string_view token;
  TimeForm form;
};
constexpr TimeOption kTimeOptions[] = {
    {"EX", kSeconds}, {"PX", kMilliseconds}, {"EXAT", kUnixSeconds}, {"PXAT", kUnixMilliseconds}};

}  // namespace

std::optional<TimeForm> TimeFormNamed(std::string_view token) {
  for (const TimeOption& option : kTimeOptions) {
    if (EqualsIgnoringCase(token, option.token)) return option.form;
  }
  return std::nullopt;
}

CommandError InvalidExpireTimeError(const Call& call) {
  return Error("invalid expire time in '{}' command", call.command.name);
}

int64_t ToDeadline(const Call& call, TimeForm form, int64_t time) {
  int64_t deadline_ms = 0;
  if (__builtin_mul_overflow(time, form.unit_ms, &deadline_ms) ||
      __builtin_add_overflow(deadline_ms, form.absolute ? 0 : call.txn.now_ms(), &deadline_ms)) {
    throw InvalidExpireTimeError(call);
  }
  return deadline_ms;
}

bool DeadlineConditions::Accept(Arguments& args) {
  if (args.Accept("NX")) only_first = true;
  else if (args.Accept("XX")) only_existing = true;
  else if (args.Accept("GT")) only_later = true;
  else if (args.Accept("LT")) only_earlier = true;
  else return false;
  return true;
}

int64_t ToPositiveDeadline(const Call& call, TimeForm form, std::string_view time) {
  const int64_t number = ToInt64(time);
  if (number <= 0) throw InvalidExpireTimeError(call);
  return ToDeadline(call, form, number);
}

bool DeadlineOption::Accept(Arguments& args) {
  if (!has_time() && args.Accept(keyword_)) return has_keyword_ = true;
  for (const auto& [token, form] : kTimeOptions) {
    if (has_keyword_ || form_.value_or(form) != form || !args.Accept(token, 1)) continue;
    form_ = form;
    time_ = args.Next();
    return true;
  }
  return false;
}

int64_t DeadlineOption::Resolve(const Call& call) const {
  return form_ ? ToPositiveDeadline(call, *form_, time_) : kNoDeadline;
}

void DeadlineOption::Apply(Key& key, int64_t deadline_ms) const {
  if (has_time()) ExpireAt(key, deadline_ms);
  else if (has_keyword_) Persist(key);
}

void ExpireAt(Key& key, int64_t deadline_ms) {
  if (IsAlreadyDue(deadline_ms, key.txn())) return DeleteAndNotify(key);
  key.SetDeadline(deadline_ms);
  key.Describe("PEXPIREAT", deadline_ms);
  key.Notify(kGenericEvent, "expire");
}

bool Persist(Key& key) {
  if (key.metadata().deadline_ms == kNoDeadline) return false;
  key.SetDeadline(kNoDeadline);
  key.Describe("PERSIST");
  key.Notify(kGenericEvent, "persist");
  return true;
}

void DeleteAndNotify(Key& key) {
  key.Delete();
  key.Describe("DEL");
  key.Notify(kGenericEvent, "del");
}

}  // namespace scoria
