#include "storage/backup/backup_service.h"

namespace scoria {

BackupService::BackupService(Store& store, std::function<BackupPolicy()> policy)
    : policy_(std::move(policy)),
      checkpoints_(store),
      saver_(store, checkpoints_),
      scheduled_(store.clock(), checkpoints_) {}

void BackupService::Start() {
  schedule_thread_.emplace("backup", [this] {
    BackUpIfDue();
    return std::chrono::seconds(1);
  });
}

}  // namespace scoria
