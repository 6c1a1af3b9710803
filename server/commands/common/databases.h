#pragma once

#include <string_view>

#include "server/config/config.h"
#include "server/exec/call.h"

namespace scoria {

inline int64_t ToInt32(std::string_view text, std::string_view message = {}) {
  return ToInt64In(text, INT32_MIN, INT32_MAX, message);
}

inline void RefuseInCluster(const Call& call, std::string_view command) {
  if (call.config.cluster.enabled) throw Error("{} is not allowed in cluster mode", command);
}

inline DbIndex CheckedDb(const Call& call, int64_t index) {
  const int64_t databases = call.config.cluster.enabled ? 1 : call.txn.databases();
  if (index < 0 || index >= databases) throw Error("DB index is out of range");
  return static_cast<DbIndex>(index);
}

}  // namespace scoria
