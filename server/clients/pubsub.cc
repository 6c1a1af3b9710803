#include "server/clients/pubsub.h"

#include "base/glob.h"
#include "server/clients/broadcast.h"

namespace scoria {
namespace {

// Returns false if it was not there.
template <typename Map, typename Key, typename Member>
bool EraseMember(Map& sets, const Key& key, const Member& member) {
  const auto entry = sets.find(key);
  if (entry == sets.end()) return false;
  const auto found = entry->second.find(member);
  if (found == entry->second.end()) return false;
  entry->second.erase(found);
  if (entry->second.empty()) sets.erase(entry);
  return true;
}

}  // namespace

size_t PubSub::Index::CountOf(ClientId client) const {
  const auto found = by_client.find(client);
  return found == by_client.end() ? 0 : found->second.size();
}

size_t PubSub::Recount(Client& client, Subscription kind) {
  const size_t shard = IndexOf(Subscription::kShard).CountOf(client.id);
  const size_t others =
      IndexOf(Subscription::kChannel).CountOf(client.id) + IndexOf(Subscription::kPattern).CountOf(client.id);
  client.subscribed = shard + others > 0;
  return kind == Subscription::kShard ? shard : others;
}

void PubSub::Subscribe(Client& client, Subscription kind, std::string_view name, Confirm confirm) {
  const MutexLock lock(mutex_);
  const auto [audience, is_new] = IndexOf(kind).by_name.try_emplace(std::string(name));
  if (is_new && kind == Subscription::kPattern) pattern_bytes_ += name.size();
  audience->second.insert(&client);
  if (IndexOf(kind).by_client[client.id].emplace(name).second) client.Keep(Kept::kSubscriptions, BytesToKeep(name));
  confirm(Recount(client, kind));
}

void PubSub::Unsubscribe(Client& client, Subscription kind, std::string_view name, Confirm confirm) {
  const MutexLock lock(mutex_);
  if (EraseMember(IndexOf(kind).by_client, client.id, name)) {
    client.Keep(Kept::kSubscriptions, -BytesToKeep(name));
    EraseMember(IndexOf(kind).by_name, name, &client);
    if (kind == Subscription::kPattern && !IndexOf(kind).by_name.contains(name)) pattern_bytes_ -= name.size();
  }
  confirm(Recount(client, kind));
}

void PubSub::Forget(Client& client) {
  if (!client.subscribed) return;
  for (const Subscription kind : {Subscription::kChannel, Subscription::kPattern, Subscription::kShard}) {
    for (const std::string& name : NamesOf(client.id, kind)) Unsubscribe(client, kind, name, [](size_t /*left*/) {});
  }
}

void PubSub::ForEachAudience(Subscription kind, std::string_view channel,
                             absl::FunctionRef<void(const std::string*, const std::set<Client*>&)> visit) {
  const MutexLock lock(mutex_);
  const auto& by_name = IndexOf(kind).by_name;
  if (const auto found = by_name.find(channel); found != by_name.end()) visit(nullptr, found->second);
  if (kind == Subscription::kShard) return;
  for (const auto& [pattern, clients] : IndexOf(Subscription::kPattern).by_name) {
    if (GlobMatches(pattern, channel)) visit(&pattern, clients);
  }
}

void PubSub::Publish(Subscription kind, std::string_view channel, std::string_view message, const PushTerms& terms) {
  ForEachAudience(kind, channel, [&](const std::string* pattern, const std::set<Client*>& clients) {
    const auto write = [&](Reply& push) {
      push.Push(pattern != nullptr ? 4 : 3);
      push.Bulk(pattern != nullptr ? "pmessage" : kind == Subscription::kShard ? "smessage" : "message");
      if (pattern != nullptr) push.Bulk(*pattern);
      push.Bulk(channel);
      push.Bulk(message);
    };
    Broadcast broadcast(terms, write);
    for (Client* client : clients) broadcast.SendTo(*client);
  });
}

size_t PubSub::CountReceivers(Subscription kind, std::string_view channel) {
  size_t count = 0;
  ForEachAudience(kind, channel,
                  [&](const std::string* /*pattern*/, const std::set<Client*>& clients) { count += clients.size(); });
  return count;
}

uint64_t PubSub::StepsToMatch(std::string_view channel) const { return GlobSteps(pattern_bytes_, channel.size()); }

size_t PubSub::CountSubscribers(Subscription kind, std::string_view name) {
  const MutexLock lock(mutex_);
  const auto found = IndexOf(kind).by_name.find(name);
  return found == IndexOf(kind).by_name.end() ? 0 : found->second.size();
}

size_t PubSub::CountNames(Subscription kind) {
  const MutexLock lock(mutex_);
  return IndexOf(kind).by_name.size();
}

std::vector<std::string> PubSub::Names(Subscription kind) {
  const MutexLock lock(mutex_);
  std::vector<std::string> names;
  for (const auto& [name, clients] : IndexOf(kind).by_name) names.push_back(name);
  return names;
}

size_t PubSub::CountNamesOf(ClientId client, Subscription kind) {
  const MutexLock lock(mutex_);
  return IndexOf(kind).CountOf(client);
}

std::vector<std::string> PubSub::NamesOf(ClientId client, Subscription kind) {
  const MutexLock lock(mutex_);
  const auto found = IndexOf(kind).by_client.find(client);
  if (found == IndexOf(kind).by_client.end()) return {};
  return {found->second.begin(), found->second.end()};
}

}  // namespace scoria
