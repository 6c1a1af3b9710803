#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/mutex.h"
#include "server/scripting/library.h"

namespace scoria {

// The libraries of FUNCTION. Their sources are one row of `system`, which is the truth; this is its compiled form, and
// follows it. Both change only under the gate, so any other lock is enough to read them. Thread-safe.
class Functions {
 public:
  using Libraries = std::map<std::string, std::shared_ptr<Library>>;

  // As the transaction sees them.
  Libraries Open(Transaction& txn);
  // The library that has a function, named in lower case, with that library's lock taken. Null if there is none.
  std::shared_ptr<Library> LockLibraryOf(Transaction& txn, const std::string& function);
  // Takes the gate. Throws CommandError if two of the libraries have a function of the same name.
  void Replace(Transaction& txn, Libraries libraries);

  struct Totals {
    size_t libraries = 0;
    size_t functions = 0;
    size_t source_bytes = 0;
    size_t interpreter_bytes = 0;
  };
  // As of the last call to any of those.
  Totals totals() const;

 private:
  void FollowRow(Transaction& txn);
  std::shared_ptr<Library> LibraryOf(const std::string& function) const;
  void Adopt(Row row, Libraries libraries);

  mutable Mutex mutex_;
  std::optional<Row> row_ ABSL_GUARDED_BY(mutex_);
  Libraries libraries_ ABSL_GUARDED_BY(mutex_);
  Libraries by_function_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace scoria
