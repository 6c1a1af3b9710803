// What clients that are not sending anything must be told when a node's duties change. Call these under the gate.
#pragma once

#include "server/config/config.h"
#include "server/exec/runtime.h"

namespace scoria {

// In the slots that have left, blocked clients get MOVED, and subscribers are unsubscribed.
void RedirectThoseWaiting(const Runtime& runtime, const Config& config);
void CloseClientsWithOutput(Clients& clients);

}  // namespace scoria
