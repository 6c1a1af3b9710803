// Deciding how much of the log to replay, before RocksDB may change a single file (invariant I11).
//
// Left to itself, RocksDB takes a folder without CURRENT for a new one, and a MANIFEST that is cut short for a whole
// one, and in both cases deletes the tables that it does not know. It also replays a log that follows a hole. So the
// folder is first opened read-only, and what it holds is set against the SyncedMarks:
//
//   - Groups are numbered without gaps. The log ends at the first gap, or at the first damage.
//   - If that keeps all that was synced, the rest is what a power cut may take, and is dropped with a line in our log.
//   - If not, or if a MANIFEST or CURRENT is at fault, opening is refused.
#pragma once

#include <rocksdb/db.h>
#include <rocksdb/wal_filter.h>

#include <exception>
#include <memory>
#include <optional>
#include <vector>

#include "storage/rocks/disk.h"
#include "storage/rocks/synced_marks.h"

namespace scoria {

class Recovery final : private rocksdb::WalFilter {
 public:
  // Writes nothing. Throws StorageError, with the file at fault and the remedy; LogDamaged if a repair is that remedy.
  Recovery(const DiskOptions& disk, const rocksdb::DBOptions& options,
           const std::vector<rocksdb::ColumnFamilyDescriptor>& families);

  // Has RocksDB replay just what was decided on. This must outlive the database.
  void Direct(rocksdb::DBOptions& options);
  // Call it once RocksDB has opened, or failed to. Throws what the Progress threw, if it did.
  void Finish() const;

  // Those that are still true.
  const SyncedMarks& marks() const { return marks_; }

 private:
  const char* Name() const override { return "scoria.Recovery"; }
  WalProcessingOption LogRecordFound(unsigned long long log, const std::string& path, const rocksdb::WriteBatch& batch,
                                     rocksdb::WriteBatch* replacement, bool* replaced) override;

  const Progress progress_;
  std::unique_ptr<rocksdb::Env> files_;  // Only if the MANIFEST has to be read short.
  bool is_new_ = false;
  SyncedMarks marks_;
  rocksdb::WALRecoveryMode mode_ = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  uint64_t batches_left_ = UINT64_MAX;
  uint64_t bytes_ = 0;
  uint64_t replayed_bytes_ = 0;
  std::string loss_;  // In words, if there is any.
  std::exception_ptr stopped_;
};

}  // namespace scoria
