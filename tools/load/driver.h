// A closed loop: each client sends a pipeline, and waits for all of its replies before it sends the next.
#pragma once

#include <cstdint>

#include "tools/load/workload.h"

namespace scoria {

struct DriverOptions {
  uint16_t port = 0;  // On loopback.
  int clients = 50;
  uint64_t depth = 1;
  uint64_t requests = 100'000;
  bool allow_misses = false;  // A miss is a null, or an empty array.
};

// Returns the requests a second. Throws std::runtime_error at the first error reply, miss or lost connection.
double Drive(const DriverOptions& options, Workload& workload);

}  // namespace scoria
