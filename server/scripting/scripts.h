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

class ScriptRun;

// The scripts of EVAL, by SHA-1. Scripts keep no state but the settings of `cjson`, which every interpreter is made
// with. So each run borrows any idle one, and runs on different keys go in parallel. Thread-safe.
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

  struct Totals {
    size_t count;
    size_t source_bytes;
    size_t interpreter_bytes;  // Of the idle ones. A running script counts as its client's.
  };
  Totals totals();

 private:
  struct Entry {
    std::shared_ptr<const Script> script;
    std::optional<std::list<std::string>::iterator> place;  // In evictable_.
  };

  void WithInterpreter(ScriptRun& run, absl::FunctionRef<void(Interpreter&)> work);
  void ShareJsonSettings(ScriptRun& run, Interpreter& interpreter, const std::string& before);
  void SetJsonSettings(std::string code) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::shared_ptr<const Script> Touch(const std::string& sha, Keep keep);
  void Insert(const std::shared_ptr<const Script>& script, Keep keep, size_t max_bytes);

  Mutex mutex_;
  std::unordered_map<std::string, Entry> entries_ ABSL_GUARDED_BY(mutex_);
  std::list<std::string> evictable_ ABSL_GUARDED_BY(mutex_);  // Least recently used first.
  size_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  std::vector<std::unique_ptr<Interpreter>> idle_ ABSL_GUARDED_BY(mutex_);
  size_t idle_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  // See DescribeJsonSettings. The idle interpreters have run this code.
  std::shared_ptr<const std::string> json_settings_ ABSL_GUARDED_BY(mutex_) = std::make_shared<std::string>();
};

}  // namespace scoria
