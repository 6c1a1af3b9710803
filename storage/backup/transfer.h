// How files travel to and from a repository: how fast, how many at once, and with how much patience.
#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <string_view>

#include "base/mutex.h"
#include "base/progress.h"

namespace scoria {

struct TransferOptions {
  // Any slower, and a store would take the pause between two pieces for a dead connection.
  static constexpr int64_t kLowestRate = 64 << 10;

  uint64_t bytes_per_second = 0;  // For all transfers together. 0 is no limit.
  int at_once = 4;                // Each holds up to one part of an upload in memory.
  std::function<bool()> cancelled = [] { return false; };

  // These are for stores on the network.
  int attempts = 8;
  std::chrono::milliseconds first_pause{200};  // Between attempts. It doubles each time.
  std::chrono::seconds stall{30};              // An attempt ends after this long without a byte.
  std::chrono::milliseconds lock_term{180'000};
};

// Keeps transfers within their rate, and ends them on request by throwing Stopped. Thread-safe.
class Pacer {
 public:
  explicit Pacer(const TransferOptions& options) : options_(options) {}

  void Pass(uint64_t bytes);
  void Pause(std::chrono::microseconds time) const;
  void ThrowIfCancelled() const;

 private:
  const TransferOptions options_;
  Mutex mutex_;
  int64_t free_at_us_ ABSL_GUARDED_BY(mutex_) = 0;  // When the bytes that have passed are paid for.
};

// One stage of a job, shared among threads. The first task to fail stops the others, and its error is the stage's.
class ParallelStage {
 public:
  ParallelStage(Progress progress, std::string_view name, uint64_t total)
      : progress_(std::move(progress)), name_(name), total_(total) {}

  // Runs the tasks numbered from 0 up to `count`.
  void Run(size_t count, int threads, absl::FunctionRef<void(size_t)> task);
  // For tasks to report their work with. Throws Stopped once another has failed.
  void Advance(uint64_t units);

 private:
  const Progress progress_;
  const std::string_view name_;
  const uint64_t total_;
  Mutex mutex_;
  uint64_t done_ ABSL_GUARDED_BY(mutex_) = 0;
  std::exception_ptr failure_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace scoria
