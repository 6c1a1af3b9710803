// Where a repository's bytes live: a folder, or a prefix in an S3 bucket.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "storage/backup/transfer.h"

namespace scoria {

// An object is named NAME or FOLDER/NAME. All but TryLock is thread-safe. Failures are StorageError, OutOfSpace if the
// store is full, and Stopped.
class ObjectStore {
 public:
  struct Entry {
    std::string name;  // Without the folder.
    uint64_t size = 0;
    // From a store that guards its own bytes, a tag that stays the same for as long as they do. Otherwise empty.
    std::string etag;
  };

  enum class LockKind {
    kWrite,  // Excludes another of its kind.
    kRead,   // Excludes kPrune.
    kPrune,  // Excludes kRead.
  };
  using Lock = std::shared_ptr<const void>;  // Held while it lives, and not after its process has died.

  virtual ~ObjectStore() = default;

  virtual std::vector<Entry> List(const std::string& folder) = 0;
  // Returns false if there is no such object.
  [[nodiscard]] virtual bool Read(const std::string& name, PieceVisitor visit) = 0;
  // The object is durable when this returns. If it throws, or `produce` does, no part of the new one can be seen.
  virtual void Write(const std::string& name, absl::FunctionRef<void(PieceVisitor)> produce) = 0;
  // Durably. One that is missing is no error.
  virtual void Remove(const std::string& folder, std::span<const std::string> names) = 0;
  // Returns null if another holder is in the way.
  virtual Lock TryLock(LockKind kind) = 0;
};

}  // namespace scoria
