// The sums of INCRBY, HINCRBY and their kin.
#pragma once

#include <cmath>
#include <cstdint>

#include "server/spec/command_error.h"

namespace scoria {

inline int64_t CheckedSum(int64_t value, int64_t increment) {
  int64_t sum = 0;
  if (__builtin_add_overflow(value, increment, &sum)) throw Error("increment or decrement would overflow");
  return sum;
}

inline long double CheckedSum(long double value, long double increment) {
  const long double sum = value + increment;
  if (!std::isfinite(sum)) throw Error("increment would produce NaN or Infinity");
  return sum;
}

}  // namespace scoria
