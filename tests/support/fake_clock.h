#pragma once

#include <atomic>
#include <chrono>

#include "base/clock.h"

namespace scoria {

class FakeClock final : public Clock {
 public:
  static constexpr int64_t kStartMs = 1'700'000'000'000;

  int64_t NowUs() const override { return now_us_; }
  void Advance(std::chrono::microseconds time) { now_us_ += time.count(); }

 private:
  std::atomic<int64_t> now_us_ = kStartMs * 1000;
};

}  // namespace scoria
