#include "storage/backup/transfer.h"

#include <algorithm>
#include <thread>
#include <vector>

#include "base/clock.h"

namespace scoria {
namespace {

constexpr int64_t kLongestSleepUs = 50'000;  // Cancellation is a question to be asked, not a signal.
constexpr int64_t kBurstUs = 50'000;         // Lets a transfer make up for the time that it spent on other work.

}  // namespace

void Pacer::Pass(uint64_t bytes) {
  int64_t wait_us = 0;
  if (options_.bytes_per_second != 0) {
    const MutexLock lock(mutex_);
    const int64_t now_us = SteadyUs();
    free_at_us_ = std::max(free_at_us_, now_us - kBurstUs) + bytes * 1'000'000 / options_.bytes_per_second;
    wait_us = free_at_us_ - now_us;
  }
  Pause(std::chrono::microseconds(wait_us));
}

void Pacer::Pause(std::chrono::microseconds time) const {
  const int64_t until_us = SteadyUs() + time.count();
  for (ThrowIfCancelled(); SteadyUs() < until_us; ThrowIfCancelled()) {
    std::this_thread::sleep_for(std::chrono::microseconds(std::min(until_us - SteadyUs(), kLongestSleepUs)));
  }
}

void Pacer::ThrowIfCancelled() const {
  if (options_.cancelled()) throw Stopped();
}

void ParallelStage::Run(size_t count, int threads, absl::FunctionRef<void(size_t)> task) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    try {
      for (size_t number = next++; number < count; number = next++) {
        Advance(0);
        task(number);
      }
    } catch (...) {
      const MutexLock lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> others;
    while (others.size() + 1 < std::min<size_t>(threads, count)) others.emplace_back(work);
    work();
  }
  const MutexLock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
}

void ParallelStage::Advance(uint64_t units) {
  const MutexLock lock(mutex_);
  if (failure_) throw Stopped();
  progress_(name_, done_ += units, total_);
}

}  // namespace scoria
