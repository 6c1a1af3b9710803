#pragma once

#include <string>
#include <vector>

#include "base/mutex.h"
#include "storage/maintenance/store_ids.h"

namespace scoria {

class Store;

// Consistent copies of the store under its `checkpoints` directory. Each is a data directory that a server can start
// from, and appears and goes whole. A client's name must pass IsPlainFileName; those that start with a dot are the
// server's own. Thread-safe; every failure is a StorageError.
class Checkpoints {
 public:
  // Clears up after a crash.
  explicit Checkpoints(Store& store);

  // Copies everything committed so far. Returns false if the name is taken.
  [[nodiscard]] bool Create(const std::string& name) { return Take(name, /*replace=*/false); }
  // The same, but an older checkpoint of that name stays whole until the new one replaces it.
  void Replace(const std::string& name) { Take(name, /*replace=*/true); }
  // Returns false if there is none of that name.
  bool Delete(const std::string& name);
  // In order of name, without the server's own.
  std::vector<std::string> List() const;

  std::string PathOf(const std::string& name) const { return folder_ + "/" + name; }
  StoreIds& store_ids() { return store_ids_; }

 private:
  bool Take(const std::string& name, bool replace);

  Store& store_;
  const std::string folder_;
  StoreIds store_ids_;
  Mutex mutex_;  // Guards the folder.
};

// A checkpoint that lasts while this does, or after a crash until the next start-up.
class TemporaryCheckpoint {
 public:
  explicit TemporaryCheckpoint(Checkpoints& checkpoints);
  TemporaryCheckpoint(const TemporaryCheckpoint&) = delete;
  ~TemporaryCheckpoint();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace scoria
