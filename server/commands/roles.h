// The commands that show and change which server is the primary, as far as sync.cc needs them.
#pragma once

#include "server/exec/call.h"

namespace scoria {

inline constexpr uint32_t kReplicationActs = kAdmin | kNoScript | kUnrepeatable;

// The next argument, which must be fit to show in INFO and the log.
std::string NextHost(Arguments& args);

// REPLCONF takeover era OFFSET offset. A primary that is failing over sends it, and has stopped taking writes. It asks
// again if it hears nothing, so the answer of a server that is a primary already is yes.
void TakeOver(Call& call);

}  // namespace scoria
