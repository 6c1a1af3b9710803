#pragma once

#include <cstdint>

namespace scoria {

// The time that deadlines are measured against. Tests supply one that they move by hand.
class Clock {
 public:
  virtual ~Clock() = default;
  virtual int64_t NowUs() const = 0;  // Since the Unix epoch.
  int64_t NowMs() const { return NowUs() / 1000; }

  static const Clock& System();
};

// For durations: never set back, and never faked.
int64_t SteadyUs();
// The same, but it goes on while the machine is suspended, as other machines do.
int64_t BootUs();

}  // namespace scoria
