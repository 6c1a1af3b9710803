// A lock on a repository in S3, which has none of its own, and whose conditional writes not every store obeys.
//
// Whoever wants it writes an object `locks/KIND-MACHINE-PROCESS-RANDOM`, and then lists that folder. Of two that do so
// at once, at least one sees the other, and gives way. The holder writes its object again and again. One that has not
// been written for a whole term, by the store's clock, has lapsed; its holder stops writing well before, by its own.
#pragma once

#include <atomic>
#include <optional>

#include "base/periodic_task.h"
#include "storage/backup/object_store.h"
#include "storage/backup/s3_client.h"

namespace scoria {

class S3Lease {
 public:
  S3Lease(const S3Location& location, const TransferOptions& options, ObjectStore::LockKind kind);
  // Waits only briefly for a store that does not answer.
  ~S3Lease();

  // Returns false if another holder is in the way.
  [[nodiscard]] bool Acquire();
  // Throws StorageError if another may have taken it. Thread-safe.
  void RequireHeld() const;

 private:
  TransferOptions OwnOptions(TransferOptions options);
  bool is_held() const;
  void Renew();

  const ObjectStore::LockKind kind_;
  const std::string name_;
  const std::chrono::milliseconds term_;
  std::atomic<int64_t> held_until_us_ = INT64_MAX;
  std::atomic<int64_t> release_by_us_ = INT64_MAX;
  S3Client client_;
  std::optional<PeriodicTask> renewals_;
};

}  // namespace scoria
