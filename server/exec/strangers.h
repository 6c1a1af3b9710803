// Whom the server turns away before it runs anything, be it loading or serving.
#pragma once

#include "base/text.h"
#include "server/clients/client.h"
#include "server/config/config.h"

namespace scoria {

// For a client that has just connected, and is logged in only if the default user needs no password.
inline bool IsKeptOutByProtectedMode(const Client& client, const Config& config) {
  return config.protected_mode && client.authenticated && !client.peer.is_local;
}

// A web page can make a browser post to any port, and lines of its body would then run as inline commands.
inline bool LooksLikeHttp(Request request) {
  return EqualsIgnoringCase(request[0], "POST") || EqualsIgnoringCase(request[0], "Host:");
}

}  // namespace scoria
