#pragma once

#include <string>

namespace scoria {

class BackupService;
class Cluster;
class Functions;
class MemoryGovernor;
class Reclaimer;
class Replicas;
class Replication;
class Scripts;
class Shutdown;
class SpaceMonitor;

// The parts that only commands reach, through Call::subsystems. All of them are thread-safe.
struct Subsystems {
  Scripts& scripts;
  Functions& functions;
  Replication& replication;
  Replicas& replicas;
  Cluster& cluster;
  Shutdown& shutdown;
  BackupService& backups;
  Reclaimer& reclaimer;
  const SpaceMonitor& space_monitor;
  MemoryGovernor& memory_governor;
  const std::string& run_id;
};

}  // namespace scoria
