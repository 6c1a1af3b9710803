#pragma once

#include <cstdlib>

namespace scoria {

// Sets TZ for as long as it lasts.
struct LocalZone {
  static constexpr const char* kBerlin = "CET-1CEST,M3.5.0,M10.5.0/3";

  explicit LocalZone(const char* name) { setenv("TZ", name, /*replace=*/1); }
  ~LocalZone() { unsetenv("TZ"); }
};

}  // namespace scoria
