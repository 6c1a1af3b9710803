#pragma once

#include <string>
#include <vector>

#include "base/mutex.h"

namespace scoria {

class Store;

// The ids of the stores that a directory has held. A full sync may bring another, and the server must still be let into
// its backup repository afterwards. They are kept among the rows, so that whoever removes those starts afresh.
// Thread-safe.
class StoreIds {
 public:
  explicit StoreIds(Store& store);

  // The present one is last. Each call writes down any change, and may throw StorageError.
  std::vector<std::string> All();

  // A checkpoint carries those that came before its own, if any did.
  void WriteInto(const std::string& checkpoint);
  static std::vector<std::string> FormerIn(const std::string& checkpoint);

 private:
  Store& store_;
  Mutex mutex_;
  std::vector<std::string> ids_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace scoria
