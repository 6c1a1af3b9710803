// What Bloom and Cuckoo filters' commands share. Many of Redis's errors for them have no code.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/numbers.h"
#include "server/config/filter_limits.h"
#include "server/exec/call.h"

namespace scoria {

inline CommandError NoFilterError() { return Error("not found"); }
inline CommandError FilterExistsError() { return Error("item exists"); }
inline CommandError UnknownInsertOptionError() { return CommandError("Unknown argument received"); }

// `error` is the whole text.
inline int64_t ToFilterInteger(std::string_view text, const std::string& error, int64_t min = INT64_MIN,
                               int64_t max = INT64_MAX) {
  const std::optional<int64_t> number = ParseInt64(text);
  if (!number || *number < min || *number > max) throw CommandError(error);
  return *number;
}

// For the INSERT commands: whether an option comes next. If not, this has consumed ITEMS, and an item follows.
inline bool HasInsertOption(Call& call) {
  if (call.args.size() < 2) throw ArityError(call.command.name);
  return !call.args.Accept("ITEMS");
}

template <typename Filter>
void FilterExists(Call& call) {
  const Filter filter(call.Read(call.args.Next()));
  call.reply.Boolean(filter.MayContain(call.args.Next()));
}

template <typename Filter>
void FilterMultiExists(Call& call) {
  const Filter filter(call.Read(call.args.Next()));
  call.reply.Array(call.args.size());
  for (const auto item : call.args.Rest()) call.reply.Boolean(filter.MayContain(item));
}

}  // namespace scoria
