#pragma once

#include <cstdint>

namespace scoria {

// Where a store's writes come from. On either kind of replica, clients only read.
enum class Role : uint8_t {
  kPrimary,
  kRedisReplica,  // Runs Redis's commands, and so is the author of its rows, as a primary is.
  kMirror,        // Copies another store's records; or nothing, until it knows what its primary is.
};

}  // namespace scoria
