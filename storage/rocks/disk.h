// Rows in RocksDB. Nothing outside this folder sees RocksDB's headers.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/errors.h"
#include "base/progress.h"
#include "encoding/row_key.h"
#include "storage/rocks/budget.h"
#include "storage/rocks/disk_cursor.h"
#include "storage/rocks/row.h"
#include "storage/rocks/usage.h"
#include "storage/rocks/volume.h"

namespace scoria {

// How a disk is opened. See recovery.h.
enum class Opening {
  kNormal,
  kReadOnly,    // Changes no file.
  kRepair,      // Keeps what precedes any damage in the log, which is a state that the store was once in.
  kSkipDamage,  // Keeps what follows it too, which is not: only for finding out what the log held.
};

// Opening was refused, and would succeed with Opening::kRepair.
class LogDamaged : public StorageError {
 public:
  using StorageError::StorageError;
};

struct DiskOptions {
  std::string path;
  MemoryBudget memory;
  rocksdb::Env* env = nullptr;  // Tests inject faults through it.
  Opening opening = Opening::kNormal;
  Progress progress = IgnoreProgress;
};

// How far flushes and compactions are behind the writers.
struct WritePressure {
  uint64_t compaction_debt = 0;   // The bytes to rewrite to bring every level within its size.
  uint64_t bytes_per_second = 0;  // To which writes are being slowed, or 0.
  bool stopped = false;

  bool is_stalled() const { return stopped || bytes_per_second != 0; }
};

// Counts the blocks that reads of single rows have needed. Scans and compactions are left out.
struct BlockReads {
  uint64_t from_cache = 0;
  uint64_t from_files = 0;
};

// Thread-safe. Every failure is a StorageError, and a full disk is OutOfSpace.
class Disk {
 public:
  explicit Disk(const DiskOptions& options);
  ~Disk();

  Row Get(std::string_view row_key) const;
  // A missing row of `system` reads as the defaults.
  template <typename SystemRow>
  SystemRow Read(std::string_view row_key) const {
    const Row row = Get(row_key);
    return row.exists() ? SystemRow::Decode(row.value()) : SystemRow{};
  }
  // Never waits for the disk. Returns nothing if it would have to, and has then started the read.
  std::optional<Row> GetIfCached(std::string_view row_key) const;
  // Reads rows in no particular order, with all their disk reads in flight at once. A row that cannot be read is left
  // out. The rows cannot be replaced (see Reopen) until this returns.
  void GetMany(std::span<const std::string> row_keys, absl::FunctionRef<void(Row)> found) const;
  DiskCursor Scan(const RowRange& range, uint64_t max_skips = kAnySkips) const;
  TombstoneHints& tombstone_hints();

  // One atomic write to the log and the memtables. This is the only way that the log is ever synced. After a failure
  // the log may hold the rows all the same, so a splice must not be written again. `on_logged` is called as soon as
  // the log is known to hold the rows, when a read may not yet find them. It must not throw.
  void Write(
      std::span<const Row* const> rows, bool sync, absl::FunctionRef<void()> on_logged = [] {});

  // From now on, opening is refused if it would lose this group.
  void NoteSynced(GroupId group);

  class Snapshot;
  std::shared_ptr<const Snapshot> TakeSnapshot();
  // Compactions drop the rows of whatever is recorded as dead in `synced`; of nothing, if it is null.
  void SetGarbageHorizon(std::shared_ptr<const Snapshot> synced);

  void Compact(const RowRange& range);
  void CancelCompactions();  // Makes Compact return, now and until AllowCompactions.
  void AllowCompactions();
  void FlushMemtables();
  uint64_t ApproximateBytes(const RowRange& range) const;
  uint64_t ApproximateFileBytes(const RowRange& range) const;  // Leaves out the memtables.
  FamilyUsage Usage(Family family) const;
  WritePressure Pressure() const;
  BlockReads block_reads() const;
  static uint64_t FileReadsOfThisThread();
  Volume& volume();

  // Reads every block of every table file.
  void VerifyChecksums() const;

  // Makes a durable copy, of hard links where it can, in a directory that must not exist.
  void Checkpoint(const std::string& path);

  // Closes the rows, runs `while_closed`, opens whatever is then at the same path, and runs `once_open`. Throughout,
  // the calls of other threads throw Superseded. So does any cursor at its next move, which is all that this waits for.
  // If this throws, the disk is of no more use.
  void Reopen(absl::FunctionRef<void()> while_closed, absl::FunctionRef<void()> once_open);

  void Resize(const MemoryBudget& memory);
  uint64_t cache_bytes() const;
  static std::string EngineVersion();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace scoria
