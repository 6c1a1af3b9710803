// What ZADD, ZINCRBY and GEOADD have in common.
#pragma once

#include <span>

#include "server/exec/call.h"
#include "storage/types/sorted_set.h"

namespace scoria {

struct AddOptions {
  bool only_new = false;       // NX
  bool only_existing = false;  // XX
  bool only_greater = false;   // GT
  bool only_less = false;      // LT
  bool count_changed = false;  // CH
  bool increment = false;      // INCR
};

// Writes the entries that the options allow, publishes the event, and replies.
void AddMembers(Call& call, std::string_view name, const AddOptions& options, std::span<const ScoredMember> entries);

}  // namespace scoria
