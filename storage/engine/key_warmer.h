#pragma once

#include <absl/container/inlined_vector.h>

#include <optional>
#include <string>
#include <string_view>

#include "storage/log/effects.h"

namespace scoria {

class Store;

// Finding a key in a large hot tier is three cache misses in a row. This has the processor fetch the rows of many keys
// together, so that their misses overlap. It is only a hint, and takes no key's lock.
class KeyWarmer {
 public:
  // A network thread reads a few rows from the kernel's cache sooner than it can hand them over. More go to the
  // workers, so that every core takes a share.
  static constexpr size_t kColdKeysWorthAWorker = 4;

  explicit KeyWarmer(Store& store) : store_(store) {}

  void Add(DbIndex db, std::string_view key);
  // Returns about how many of the keys the hot tier lacks, if there are several.
  size_t Warm();

 private:
  Store& store_;
  std::optional<DbIndex> db_;
  std::string row_key_;  // Starts with the prefix for `db_`.
  absl::InlinedVector<uint64_t, 64> hashes_;
};

}  // namespace scoria
