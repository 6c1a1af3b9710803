#pragma once

#include <atomic>
#include <cstdint>

namespace scoria {

// CLIENT PAUSE, and the server's own reasons to hold writes back. Thread-safe.
class Pause {
 public:
  // When each kind of command may run again, or 0 if it may now.
  struct Ends {
    int64_t reads_ms = 0;
    int64_t writes_ms = 0;
  };

  // Clients cannot end these.
  enum Hold : uint8_t { kForFailover = 1, kForShutdown = 2 };

  // A second pause can only lengthen or widen the first.
  void Extend(int64_t until_ms, bool writes_only) {
    Raise(writes_until_ms_, until_ms);
    if (!writes_only) Raise(all_until_ms_, until_ms);
  }
  void End() { writes_until_ms_ = all_until_ms_ = 0; }
  void HoldWrites(Hold reason, bool held) { held ? holds_ |= reason : holds_ &= ~reason; }

  Ends At(int64_t now_ms) const {
    const auto ahead = [now_ms](int64_t time_ms) { return time_ms > now_ms ? time_ms : 0; };
    return {.reads_ms = ahead(all_until_ms_), .writes_ms = holds_ != 0 ? INT64_MAX : ahead(writes_until_ms_)};
  }

 private:
  static void Raise(std::atomic<int64_t>& time_ms, int64_t to_ms) {
    for (int64_t seen = time_ms; seen < to_ms && !time_ms.compare_exchange_weak(seen, to_ms);) {
    }
  }

  std::atomic<uint8_t> holds_ = 0;
  std::atomic<int64_t> writes_until_ms_ = 0;
  std::atomic<int64_t> all_until_ms_ = 0;
};

}  // namespace scoria
