#include "server/clients/clients.h"

namespace scoria {

void Clients::CloseMulti(Client& client) {
  watches.Forget(client);
  client.multi = {};
  client.queued_bytes = 0;
  client.queued_commands = -1;
}

void Clients::Detach(Client& client) {
  CloseMulti(client);
  pubsub.Forget(client);
  tracking.Disable(client.id);
  client.Forget(Kept::kPrefixes);
  monitors.Forget(client);
}

void Clients::Forget(Client& client) {
  client.Kill();  // For whoever still holds it.
  Detach(client);
  blocked.Cancel(client.id);
  registry.Remove(client.id);
}

void Clients::WakeAfterPause() {
  for (const std::shared_ptr<Client>& client : registry.All()) {
    if (client->retry_at_ms != kNoDeadline) client->RetryAt(kAtOnce);
    client->Wake();
  }
}

}  // namespace scoria
