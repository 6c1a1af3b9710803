#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "base/mutex.h"
#include "protocol/request.h"

namespace scoria {

// The scripts that have run for long enough to be worth killing. Thread-safe.
class RunningScripts {
 public:
  struct Script {
    std::string_view name;
    Request request;
    bool is_function = false;
    int64_t started_us = 0;
    std::atomic<bool> has_written = false;
    std::atomic<bool> killed = false;
    bool is_listed = false;
    bool is_busy = false;
  };

  // These three are for the script's own thread.
  void Add(Script& script);
  void MarkBusy(Script& script);
  void Remove(Script& script);

  // While a script is past `busy-reply-threshold`, other clients are told so rather than left to wait for its keys.
  bool busy() const { return busy_evals_ + busy_functions_ > 0; }
  void ThrowIfBusy() const;

  struct FunctionCall {
    std::string name;
    OwnedRequest request;
    int64_t duration_ms;
  };
  std::optional<FunctionCall> RunningFunction();

  // SCRIPT KILL and FUNCTION KILL. Throws Redis's errors if there is nothing that may be killed.
  void Kill(bool functions);
  // Kills every script, now and from now on. Their writes are dropped.
  void Stop() { stopping_ = true; }
  bool stopping() const { return stopping_; }

 private:
  Mutex mutex_;
  std::set<Script*> scripts_ ABSL_GUARDED_BY(mutex_);
  std::atomic<int> busy_evals_ = 0;
  std::atomic<int> busy_functions_ = 0;
  std::atomic<bool> stopping_ = false;
};

}  // namespace scoria
