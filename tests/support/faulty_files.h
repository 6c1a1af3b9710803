#pragma once

#include <cstdint>
#include <memory>

namespace rocksdb {
class Env;
}

namespace scoria {

// The real file system under RocksDB, with faults on demand. Thread-safe.
class FaultyFiles {
 public:
  FaultyFiles();
  ~FaultyFiles();

  rocksdb::Env* env() const;

  uint64_t table_reads() const;
  // Fails one read of a table file, after letting `spared` more succeed.
  void FailTableRead(uint64_t spared);
  void FailLogWrites(bool fail);
  // While they are held, writes to the log wait.
  void HoldLogWrites(bool hold);

  // From now on, nothing more becomes durable. Once the store is closed, LoseUnsyncedBytes finishes the power cut.
  void CutPower();
  void LoseUnsyncedBytes();

  struct State;

 private:
  std::shared_ptr<State> state_;
  std::unique_ptr<rocksdb::Env> env_;
};

}  // namespace scoria
