#include "server/dispatch/admission.h"

#include "server/clients/client.h"

namespace scoria {

void Admit(Server& /*server*/, Client& client, const CommandEntry& command, Request request, Origin /*origin*/) {
  if (!command.accepts(request.size())) throw ArityError(command.name);
  if (!client.authenticated && !command.has(kNoAuth)) throw CommandError("NOAUTH Authentication required.");
}

}  // namespace scoria
