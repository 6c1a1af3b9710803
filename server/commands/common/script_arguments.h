#pragma once

#include <string_view>

#include "server/spec/arguments.h"

namespace scoria {

// numkeys key...
inline Request TakeScriptKeys(Arguments& args, std::string_view if_not_a_number = {}) {
  const int64_t count = args.NextInt64(if_not_a_number);
  if (std::cmp_greater(count, args.size())) throw Error("Number of keys can't be greater than number of args");
  if (count < 0) throw Error("Number of keys can't be negative");
  return args.Take(count);
}

}  // namespace scoria
