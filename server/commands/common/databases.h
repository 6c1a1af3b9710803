#pragma once

#include <string_view>

#include "server/exec/call.h"

namespace scoria {

inline int64_t ToInt32(std::string_view text, std::string_view message = {}) {
  return ToInt64In(text, INT32_MIN, INT32_MAX, message);
}

inline DbIndex CheckedDb(const Call& call, int64_t index) {
  if (index < 0 || index >= call.txn.databases()) throw Error("DB index is out of range");
  return static_cast<DbIndex>(index);
}

}  // namespace scoria
