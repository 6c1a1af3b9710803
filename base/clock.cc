#include "base/clock.h"

#include <chrono>
#include <ctime>

namespace scoria {
namespace {

template <typename StandardClock>
int64_t Microseconds() {
  return std::chrono::duration_cast<std::chrono::microseconds>(StandardClock::now().time_since_epoch()).count();
}

class SystemClock final : public Clock {
 public:
  int64_t NowUs() const override { return Microseconds<std::chrono::system_clock>(); }
};

}  // namespace

const Clock& Clock::System() {
  static const SystemClock clock;
  return clock;
}

int64_t SteadyUs() { return Microseconds<std::chrono::steady_clock>(); }

int64_t BootUs() {
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  return now.tv_sec * 1'000'000 + now.tv_nsec / 1000;
}

}  // namespace scoria
