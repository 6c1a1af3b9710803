#pragma once

#include <list>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/mutex.h"
#include "server/exec/call.h"
#include "server/scripting/interpreter.h"

namespace scoria {

// The scripts of EVAL, by SHA-1. Scripts keep no state, so each run borrows any idle interpreter, and runs on different
// keys go in parallel. Thread-safe.
class Scripts {
 public:
  struct Script {
    std::string sha;
    std::string source;
    std::optional<uint32_t> flags;
  };

  // Those that only EVAL has sent make way for newer ones. Those of SCRIPT LOAD stay until SCRIPT FLUSH. So do
  // those of a primary's EVAL, if they fit, since it may send only their hashes from then on.
  enum class Keep { kWhileRecent, kIfItFits, kUntilFlushed };

  // Throws CommandError if it does not compile, or must stay and does not fit.
  std::shared_ptr<const Script> Add(Call& call, std::string_view source, Keep keep);
  std::shared_ptr<const Script> Find(std::string_view sha);
  void Run(Call& call, const Script& script, Request keys, Request arguments);
  void Flush();
  size_t size();

 private:
  struct Entry {
    std::shared_ptr<const Script> script;
    std::optional<std::list<std::string>::iterator> place;  // In evictable_.
  };

  void WithInterpreter(absl::FunctionRef<void(Interpreter&)> work);
  std::shared_ptr<const Script> Touch(const std::string& sha, Keep keep);
  void Insert(const std::shared_ptr<const Script>& script, Keep keep, size_t max_bytes);

  Mutex mutex_;
  std::unordered_map<std::string, Entry> entries_ ABSL_GUARDED_BY(mutex_);
  std::list<std::string> evictable_ ABSL_GUARDED_BY(mutex_);  // Least recently used first.
  size_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  std::vector<std::unique_ptr<Interpreter>> idle_ ABSL_GUARDED_BY(mutex_);
  size_t idle_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace scoria
