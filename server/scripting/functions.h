#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "server/scripting/library.h"

namespace scoria {

// The libraries of FUNCTION. Their sources are one row of `system`, which is the truth; this is its compiled form, and
// follows it. Both methods take the exclusive gate, which is all that guards the libraries and their state.
class Functions {
 public:
  using Libraries = std::map<std::string, std::shared_ptr<Library>>;

  // As the transaction sees them.
  const Libraries& Open(Transaction& txn);
  // Throws CommandError if two of the libraries have a function of the same name.
  void Replace(Transaction& txn, Libraries libraries);

  // As of the last call to either. Thread-safe.
  size_t library_count() const { return library_count_; }
  size_t function_count() const { return function_count_; }

 private:
  void Adopt(Row row, Libraries libraries);

  std::optional<Row> row_;
  Libraries libraries_;
  std::atomic<size_t> library_count_ = 0;
  std::atomic<size_t> function_count_ = 0;
};

}  // namespace scoria
