#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/mutex.h"

namespace scoria {

// How far start-up has come with an import or a replay of the log. Thread-safe.
class Loading {
 public:
  // As a Progress, in bytes. Tells the log now and then, and throws Stopped once Stop has been called.
  void Note(std::string_view stage, uint64_t done, uint64_t total);
  void Stop() { stopped_ = true; }
  bool stopped() const { return stopped_; }

  std::string Info() const;  // The text of INFO.

 private:
  const int64_t started_ms_ = Clock::System().NowMs();
  std::atomic<bool> stopped_ = false;
  mutable Mutex mutex_;
  std::string stage_ ABSL_GUARDED_BY(mutex_);
  uint64_t done_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t total_ ABSL_GUARDED_BY(mutex_) = 0;
  int64_t stage_started_us_ ABSL_GUARDED_BY(mutex_) = 0;
  int64_t next_line_us_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace scoria
