#pragma once

#include <cstdint>
#include <mutex>
#include <string>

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
  // Releases any ballast, since opening RocksDB needs room to turn its log into tables. `env` may be null.
  Volume(rocksdb::Env* env, std::string path);

  VolumeUsage Measure() const;  // Throws StorageError.
  // Lays the ballast if the disk is small or filling, and can still spare it. Removes it once there is plenty of room.
  void TendBallast(const VolumeUsage& usage);
  void ReleaseBallast();

 private:
  rocksdb::Env* const env_;
  const std::string path_;
  const std::string ballast_path_;
  std::mutex mutex_;
  bool has_ballast_ = false;
};

}  // namespace scoria
