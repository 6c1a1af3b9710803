#pragma once

#include <fmt/core.h>

#include "base/text.h"
#include "storage/log/effects.h"

namespace scoria {

// An Effect of the kind kAudit, as the log and the archive's history word it.
inline std::string DescribeAudit(const Effect& audit) {
  return fmt::format("{} by the user {} from {}", audit.subkeys.at(0), Quote(audit.key), Quote(audit.text));
}

}  // namespace scoria
