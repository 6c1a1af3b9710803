#pragma once

#include "server/stats/latency_monitor.h"
#include "server/stats/slow_log.h"
#include "server/stats/stats.h"

namespace scoria {

// What the server records of its own work.
struct Telemetry {
  Stats stats;
  SlowLog slow_log;
  LatencyMonitor latency;
};

}  // namespace scoria
