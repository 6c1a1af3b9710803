#pragma once

#include <chrono>
#include <list>

#include "base/periodic_task.h"
#include "server/exec/runtime.h"
#include "storage/maintenance/evictor.h"
#include "storage/maintenance/space_monitor.h"
#include "storage/maintenance/sweeper.h"

namespace scoria {

class MemoryGovernor;
class Replicas;

// The work that no client asks for. Each job runs on a thread of its own; tests take the steps by hand instead.
class BackgroundJobs {
 public:
  BackgroundJobs(const Runtime& runtime, Reclaimer& reclaimer, SpaceMonitor& space_monitor,
                 MemoryGovernor& memory_governor, Replicas& replicas);

  void Start();

  bool SweepExpiredKeys();                  // Returns true if there may be more.
  std::chrono::milliseconds SampleSpace();  // Returns the time until the next sample.
  bool EvictKeys();                         // Returns true if there may be more.
  void TendClients();

 private:
  bool writes_are_paused() const;
  std::chrono::milliseconds Reclaim();

  const Runtime& runtime_;
  Reclaimer& reclaimer_;
  SpaceMonitor& space_monitor_;
  MemoryGovernor& memory_governor_;
  Replicas& replicas_;
  Sweeper sweeper_;
  Evictor evictor_;
  Deadline next_reclaim_;
  std::list<PeriodicTask> threads_;
};

}  // namespace scoria
