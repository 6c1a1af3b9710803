#pragma once

#include <chrono>
#include <functional>
#include <thread>

namespace scoria {

// A thread that runs one step after another until it is destroyed. A step that throws is logged, and tried again.
class PeriodicTask {
 public:
  using Pause = std::chrono::milliseconds;

  // Each step returns the pause before the next.
  PeriodicTask(const char* name, std::function<Pause()> step);

 private:
  std::jthread thread_;
};

}  // namespace scoria
