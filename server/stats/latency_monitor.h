#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>

#include "base/mutex.h"

namespace scoria {

// The spikes that LATENCY reports: for each kind of event, the worst of each second in which there was one.
// Thread-safe.
class LatencyMonitor {
 public:
  struct Spike {
    int64_t time_s;
    int64_t duration_ms;
  };
  struct History {
    std::deque<Spike> spikes;  // Oldest first, and never empty.
    int64_t worst_ms = 0;
  };
  using Histories = std::map<std::string, History, std::less<>>;

  void Record(std::string_view event, Spike spike) {
    const MutexLock lock(mutex_);
    auto& [spikes, worst_ms] = histories_[std::string(event)];
    worst_ms = std::max(worst_ms, spike.duration_ms);
    if (spikes.empty() || spikes.back().time_s != spike.time_s) spikes.push_back(spike);
    spikes.back().duration_ms = std::max(spikes.back().duration_ms, spike.duration_ms);
    if (spikes.size() > kMaxSpikes) spikes.pop_front();
  }

  Histories histories() const {
    const MutexLock lock(mutex_);
    return histories_;
  }

  bool Reset(std::string_view event) {
    const MutexLock lock(mutex_);
    return histories_.erase(std::string(event)) > 0;
  }

 private:
  static constexpr size_t kMaxSpikes = 160;

  mutable Mutex mutex_;
  Histories histories_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace scoria
