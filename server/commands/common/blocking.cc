#include "server/commands/common/blocking.h"

#include <cmath>

namespace scoria {
namespace {

int64_t DeadlineAfter(const Call& call, long double timeout_ms) {
  if (timeout_ms < 0) throw Error("timeout is negative");
  if (timeout_ms > INT64_MAX - call.txn.now_ms()) throw Error("timeout is out of range");
  return timeout_ms == 0 ? kNoDeadline : call.txn.now_ms() + static_cast<int64_t>(timeout_ms);
}

}  // namespace

int64_t DeadlineAfterSeconds(const Call& call, std::string_view timeout) {
  return DeadlineAfter(call, std::ceil(ToLongDouble(timeout, "timeout is not a float or out of range") * 1000));
}

int64_t DeadlineAfterMilliseconds(const Call& call, std::string_view timeout) {
  return DeadlineAfter(call, ToInt64(timeout, "timeout is not an integer or out of range"));
}

}  // namespace scoria
