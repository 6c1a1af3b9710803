#pragma once

#include "server/dispatch/call.h"

namespace scoria {

// Throws the CommandError for which this client may not run this request now, if there is one.
void Admit(Server& server, Client& client, const CommandEntry& command, Request request, Origin origin);

}  // namespace scoria
