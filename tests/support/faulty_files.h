#pragma once

#include <cstdint>
#include <memory>

namespace rocksdb {
class Env;
}

namespace scoria {

// The real file system under RocksDB, with faults on demand. It acts as if the kernel had cached nothing.
// Thread-safe.
class FaultyFiles {
 public:
  FaultyFiles();
  ~FaultyFiles();

  rocksdb::Env* env() const;

  uint64_t table_reads() const;
  // Fails one read of a table file, after letting `spared` more succeed.
  void FailTableRead(uint64_t spared);
  // The same for a write to any file, which gets half way, and for a sync.
  void FailWrite(uint64_t spared);
  void FailSync(uint64_t spared);
  void FailLogWrites(bool fail);
  // Puts RocksDB's directory on a disk of this size. A write that does not fit meets ENOSPC.
  void SetCapacity(uint64_t bytes);
  // While it is spent, every write fails as under a quota, though the disk seems to have room.
  void SpendQuota(bool spent);
  // Withdraws the faults that have not yet struck.
  void Mend();
  // While they are held, writes to the log wait.
  void HoldLogWrites(bool hold);
  // The same for the writes of compactions. Flushes go on.
  void HoldCompactions(bool hold);

  // From now on, nothing more becomes durable. Once the store is closed, LoseUnsyncedBytes finishes the power cut.
  void CutPower();
  void CutPowerAtSync(uint64_t spared);
  void LoseUnsyncedBytes();
  // The same, but each log and MANIFEST fares as it may: its unsynced bytes are lost, kept, cut short, or zeros in
  // part.
  void TearUnsyncedBytes(uint64_t seed);

  struct State;

 private:
  std::shared_ptr<State> state_;
  std::unique_ptr<rocksdb::Env> env_;
};

}  // namespace scoria
