#pragma once

#include <functional>
#include <list>

#include "base/periodic_task.h"
#include "storage/backup/archiver.h"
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
  // If it was started, this sends the last records to the archive. Nothing may write to the store any more.
  ~BackupService();

  // Tests take the steps by hand instead.
  void Start();
  // Makes the work in progress, and any later, end early.
  void Cancel();

  void BackUpIfDue();
  void Archive() { archiver_.Send(policy_()); }

  Checkpoints& checkpoints() { return checkpoints_; }
  Saver& saver() { return saver_; }
  ScheduledBackups::Status backup_status() const { return scheduled_.status(); }
  Archiver::Status archive_status() const { return archiver_.status(); }

 private:
  void NoteStoreId();

  const std::function<BackupPolicy()> policy_;
  Checkpoints checkpoints_;
  Saver saver_;
  ScheduledBackups scheduled_;
  Archiver archiver_;
  std::list<PeriodicTask> threads_;
};

}  // namespace scoria
