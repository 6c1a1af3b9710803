#pragma once

#include <atomic>
#include <cstdint>

namespace scoria {

// CLIENT PAUSE. A second pause can only lengthen or widen the first. Thread-safe.
class Pause {
 public:
  void Extend(int64_t until_ms, bool writes_only) {
    Raise(writes_until_ms_, until_ms);
    if (!writes_only) Raise(all_until_ms_, until_ms);
  }
  // FAILOVER's own pause, which clients cannot end.
  void HoldWrites(bool held) { writes_held_ = held; }
  void End() { writes_until_ms_ = all_until_ms_ = 0; }

  // When a command may run: 0, or a time that may have passed.
  int64_t until_ms(bool for_write) const {
    if (!for_write) return all_until_ms_;
    return writes_held_ ? INT64_MAX : writes_until_ms_.load();
  }

 private:
  static void Raise(std::atomic<int64_t>& time_ms, int64_t to_ms) {
    for (int64_t seen = time_ms; seen < to_ms && !time_ms.compare_exchange_weak(seen, to_ms);) {
    }
  }

  std::atomic<bool> writes_held_ = false;
  std::atomic<int64_t> writes_until_ms_ = 0;
  std::atomic<int64_t> all_until_ms_ = 0;
};

}  // namespace scoria
