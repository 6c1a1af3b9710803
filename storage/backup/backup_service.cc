#include "storage/backup/backup_service.h"

#include "base/errors.h"
#include "base/log.h"

namespace scoria {
namespace {

using namespace std::chrono_literals;

constexpr auto kLastWords = 5s;  // What a stop may wait for the archive. The next start sends the rest.

}  // namespace

BackupService::BackupService(Store& store, std::function<BackupPolicy()> policy)
    : policy_(std::move(policy)),
      checkpoints_(store),
      saver_(store, checkpoints_, policy_),
      scheduled_(store, checkpoints_),
      archiver_(store, checkpoints_) {
  archiver_.Subscribe(policy_());
}

BackupService::~BackupService() {
  if (threads_.empty()) return;
  Cancel();
  threads_.clear();
  NoteStoreId();
  archiver_.GiveUpAfter(kLastWords);
  Archive();
}

void BackupService::Start() {
  threads_.emplace_back("backup", [this] {
    BackUpIfDue();
    return 1000ms;
  });
  threads_.emplace_back("archiver", [this] {
    archiver_.Step(policy_());
    return 500ms;
  });
  threads_.emplace_back("save rules", [this] {
    NoteStoreId();
    saver_.SaveIfDue();
    return 1000ms;
  });
}

void BackupService::Cancel() {
  saver_.Cancel();
  scheduled_.Cancel();
  archiver_.GiveUpAfter(0ms);
}

// A full sync may have brought another store. That must be written down before the process ends.
void BackupService::NoteStoreId() try { checkpoints_.store_ids().All(); } catch (const StorageError& error) {
  Log(LogLevel::kVerbose, "Cannot note the directory's former stores: {}", error.what());
}

void BackupService::BackUpIfDue() {
  const BackupPolicy policy = policy_();
  archiver_.Subscribe(policy);
  scheduled_.Step(policy, archiver_.status().needs_backup_from);
}

}  // namespace scoria
