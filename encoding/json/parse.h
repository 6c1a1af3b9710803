// Turns any JSON into canonical JSON (see scalars.h). All other code reads only that, and trusts it.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "encoding/json/floats.h"

namespace scoria::json {

// The most arrays and objects that may lie one within another. It is RedisJSON's limit.
inline constexpr int kMaxDepth = 127;

// A client's JSON, or its path, cannot be taken.
class Invalid : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline Invalid TooDeep() { return Invalid("recursion limit exceeded"); }

struct Parsed {
  std::string text;
  int depth = 0;  // Zero for a scalar.

  bool FitsAt(int outer_depth) const { return outer_depth + depth <= kMaxDepth; }
};

// Of members with one name, the first gives the place and the last the value. The numbers that an array starts with are
// rounded to `array_floats`, if that is given. Throws Invalid, or LimitExceeded once the result has passed `max_bytes`.
Parsed Parse(std::string_view json, std::optional<FloatFormat> array_floats = std::nullopt,
             uint64_t max_bytes = UINT64_MAX);

// Throws Invalid.
void RequireUtf8(std::string_view bytes);

}  // namespace scoria::json
