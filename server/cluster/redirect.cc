#include "server/cluster/redirect.h"

#include "server/clients/clients.h"
#include "server/exec/routing.h"
#include "server/topology/routes.h"

namespace scoria {

void RedirectThoseWaiting(const Runtime& runtime, const Config& config) {
  using enum Routes::Duty;
  Clients& clients = runtime.clients;
  for (const std::shared_ptr<const Waiter>& waiter : clients.blocked.All()) {
    if (waiter->keys.empty()) continue;
    const Slot slot = SlotOf(waiter->keys.front());
    const Routes::Duty duty = runtime.routes.DutyOf(slot);
    const bool may_stay =
        duty == kReplicated ? !waiter->command->has(kWrite) && waiter->client->reads_from_replica : duty != kNone;
    if (!may_stay) clients.blocked.Fail(*waiter, RedirectionFor(runtime, config, *waiter->client, slot));
  }
  for (const std::shared_ptr<Client>& client : clients.registry.All()) {
    if (!client->subscribed) continue;
    for (const std::string& channel : clients.pubsub.NamesOf(client->id, Subscription::kShard)) {
      if (runtime.routes.DutyOf(SlotOf(channel)) != kNone) continue;
      clients.pubsub.Unsubscribe(*client, Subscription::kShard, channel, [&](size_t left) {
        client->Push({0, config}, [&](Reply& push) {
          push.Push(3);
          push.Field("sunsubscribe", channel);
          push.Integer(left);
        });
      });
    }
  }
}

void CloseClientsWithOutput(Clients& clients) {
  for (const std::shared_ptr<Client>& client : clients.registry.All()) {
    if (client->outbox.bytes() > 0) client->Kill();
  }
}

}  // namespace scoria
