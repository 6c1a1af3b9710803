#include "server/exec/delivery.h"

#include "base/log.h"
#include "server/clients/clients.h"
#include "server/config/config.h"
#include "storage/log/audit.h"

namespace scoria {
namespace {

void PublishKeyEvent(PubSub& pubsub, const Effect& event, const PushTerms& terms) {
  const auto publish = [&](EventChannel form, std::string_view prefix, std::string_view topic,
                           std::string_view message) {
    if (!(terms.config.keyspace_events.channels & form)) return;
    pubsub.Publish(Subscription::kChannel, fmt::format("__{}@{}__:{}", prefix, event.db, topic), message, terms);
  };
  publish(kByKey, "keyspace", event.key, event.text);
  publish(kByEvent, "keyevent", event.text, event.key);
  if (event.subkeys.empty() || terms.config.keyspace_events.channels < kSubkeysByKey) return;

  std::string list;
  for (const std::string& subkey : event.subkeys)
    list += fmt::format("{}{}:{}", list.empty() ? "" : ",", subkey.size(), subkey);
  publish(kSubkeysByKey, "subkeyspace", event.key, event.text + '|' + list);
  publish(kSubkeysByEvent, "subkeyevent", event.text, fmt::format("{}:{}|{}", event.key.size(), event.key, list));
  if (event.key.find('\n') == std::string::npos) {  // Which is what separates the two.
    for (const std::string& subkey : event.subkeys)
      publish(kByKeyAndSubkey, "subkeyspaceitem", event.key + '\n' + subkey, event.text);
  }
  publish(kSubkeysByEventAndKey, "subkeyspaceevent", event.text + '|' + event.key, list);
}

}  // namespace

void DeliverEffects(Clients& clients, const Config& config, const Transaction& txn, const Client* author,
                    std::deque<DbKey>& ready_keys) {
  // A message may well announce a write that its author made just before.
  const PushTerms terms{author != nullptr ? author->last_group : txn.depends_on(), config};
  const ClientId author_id = author != nullptr ? author->id : 0;
  bool invalidated_all = false;
  std::vector<std::string_view> to_broadcast;
  for (const Effect& effect : txn.effects()) {
    switch (effect.kind) {
      case Effect::Kind::kKeyChanged:
        clients.watches.BreakKey(effect.db, effect.key);
        if (clients.tracking.Invalidate(effect.key, author_id, terms)) to_broadcast.push_back(effect.key);
        [[fallthrough]];
      case Effect::Kind::kKeyReady: clients.blocked.MarkReady(effect.db, effect.key, ready_keys); break;
      case Effect::Kind::kKeyRead:
        clients.tracking.NoteRead(author_id, effect.key,
                                  {.keys = static_cast<uint64_t>(config.tracking_table_max_keys),
                                   .bytes = config.limits.memory.tracking_table()},
                                  terms);
        invalidated_all = false;
        break;
      case Effect::Kind::kKeyEvent: PublishKeyEvent(clients.pubsub, effect, terms); break;
      case Effect::Kind::kFlushed:
      case Effect::Kind::kSwapped:
        clients.watches.BreakExistingKeys(effect.db);
        if (!std::exchange(invalidated_all, true)) clients.tracking.InvalidateAll(terms);
        clients.blocked.MarkAllReady(effect.db, ready_keys);
        break;
      case Effect::Kind::kAudit: Log(LogLevel::kNotice, "{}", DescribeAudit(effect)); break;
      case Effect::Kind::kMessage:
        if (config.cluster.uses_etcd() && author == nullptr)
          break;  // The node that it came to has sent it here itself.
        clients.pubsub.Publish(Subscription::kChannel, effect.key, effect.text, terms);
        break;
      case Effect::Kind::kShardMessage:
        clients.pubsub.Publish(Subscription::kShard, effect.key, effect.text, terms);
        break;
    }
  }
  if (!to_broadcast.empty()) clients.tracking.Broadcast(std::move(to_broadcast), author_id, terms);
}

}  // namespace scoria
