#pragma once

#include <mutex>
#include <string>

#include "storage/store.h"

namespace scoria {

// Consistent copies of the store under its `checkpoints` directory. Each is a data directory that a server can start
// from. Thread-safe; every failure is a StorageError.
class Checkpoints {
 public:
  explicit Checkpoints(Store& store) : store_(store) {}

  // Copies everything committed so far. An older checkpoint of that name stays whole until the new one replaces it.
  void Replace(const std::string& name);

  std::string PathOf(const std::string& name) const { return store_.directory().checkpoints_path() + "/" + name; }

 private:
  Store& store_;
  std::mutex mutex_;
};

}  // namespace scoria
