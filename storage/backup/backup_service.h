#pragma once

#include <functional>
#include <optional>

#include "base/periodic_task.h"
#include "storage/backup/policy.h"
#include "storage/backup/saver.h"
#include "storage/backup/scheduled_backups.h"
#include "storage/maintenance/checkpoints.h"

namespace scoria {

// Everything that copies a running store, and the threads that do so by themselves. Thread-safe.
class BackupService {
 public:
  // `policy` gives the settings as they are now.
  BackupService(Store& store, std::function<BackupPolicy()> policy);

  // Tests take the steps by hand instead.
  void Start();
  // Makes the work in progress, and any later, end early.
  void Cancel() { scheduled_.Cancel(); }

  void BackUpIfDue() { scheduled_.Step(policy_()); }

  Checkpoints& checkpoints() { return checkpoints_; }
  Saver& saver() { return saver_; }
  const ScheduledBackups& scheduled() const { return scheduled_; }

 private:
  const std::function<BackupPolicy()> policy_;
  Checkpoints checkpoints_;
  Saver saver_;
  ScheduledBackups scheduled_;
  std::optional<PeriodicTask> schedule_thread_;
};

}  // namespace scoria
