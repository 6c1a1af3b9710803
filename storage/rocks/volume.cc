#include "storage/rocks/volume.h"

#include <fcntl.h>
#include <rocksdb/env.h>
#include <unistd.h>

#include <vector>

namespace scoria {
namespace {

// With more than this free, the monitor has time to see the disk filling.
constexpr uint64_t kPlentyBytes = uint64_t{2} << 30;

bool Allocate(const std::string& path, uint64_t bytes) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  if (descriptor < 0) return false;
  const bool allocated = posix_fallocate(descriptor, 0, static_cast<off_t>(bytes)) == 0;
  close(descriptor);
  if (!allocated) unlink(path.c_str());
  return allocated;
}

}  // namespace

Volume::Volume(rocksdb::Env* env, std::string path)
    : env_(env != nullptr ? env : rocksdb::Env::Default()), path_(std::move(path)), ballast_path_(path_ + "/BALLAST") {}

VolumeUsage Volume::Measure() const {
  VolumeUsage usage;
  std::vector<rocksdb::Env::FileAttributes> files;
  rocksdb::Status status = env_->GetChildrenFileAttributes(path_, &files);
  if (status.ok()) status = env_->GetFreeSpace(path_, &usage.free);
  if (!status.ok()) throw StorageError(status.ToString());
  for (const rocksdb::Env::FileAttributes& file : files) usage.used += file.size_bytes;
  if (refuses_writes_) usage.free = 0;
  return usage;
}

void Volume::TendBallast(const VolumeUsage& usage) {
  if (usage.free > 2 * kPlentyBytes) return ReleaseBallast();
  const DiskBudget budget = usage.budget();
  const MutexLock lock(mutex_);
  if (has_ballast_ || usage.free > kPlentyBytes || usage.free < budget.reserve() + budget.ballast()) return;
  has_ballast_ = Allocate(ballast_path_, budget.ballast());
}

void Volume::ReleaseBallast() {
  const MutexLock lock(mutex_);
  unlink(ballast_path_.c_str());
  has_ballast_ = false;
}

}  // namespace scoria
