#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "base/mutex.h"
#include "storage/rocks/disk_budget.h"

namespace rocksdb {
class Env;
}

namespace scoria {

struct VolumeUsage {
  uint64_t used = 0;  // By the store's files, the ballast included.
  uint64_t free = 0;

  DiskBudget budget() const { return {.capacity = used + free}; }
};

// The file system under RocksDB's directory. While it is short of space a ballast file holds some back, so that there
// is always a way out of a disk that something else has filled. Thread-safe.
class Volume {
 public:
  // `env` may be null.
  Volume(rocksdb::Env* env, std::string path);

  VolumeUsage Measure() const;  // Throws StorageError.
  // Lays the ballast if the disk is small or filling, and can still spare it. Removes it once there is plenty of room.
  void TendBallast(const VolumeUsage& usage);
  void ReleaseBallast();
  // A quota does not show in a file system's figures. While writes fail for want of space, nothing counts as free.
  void set_refuses_writes(bool refuses) { refuses_writes_ = refuses; }

 private:
  rocksdb::Env* const env_;
  const std::string path_;
  const std::string ballast_path_;
  std::atomic<bool> refuses_writes_ = false;
  Mutex mutex_;
  bool has_ballast_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace scoria
