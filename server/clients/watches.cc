#include "server/clients/watches.h"

namespace scoria {

void Watches::Add(Client& client, const DbKey& key, bool exists) {
  if (!client.multi.watched.emplace(key, exists).second) return;
  client.Keep(Kept::kWatches, BytesToKeep(key.name));
  client.watched_keys = client.multi.watched.size();
  const MutexLock lock(mutex_);
  const auto [entry, is_new] = watchers_.try_emplace(key);
  entry->second.emplace(&client, exists);
  if (is_new) watched_.Add(key.name);
}

void Watches::Forget(Client& client) {
  if (client.multi.watched.empty()) return;
  const MutexLock lock(mutex_);
  for (const auto& [key, existed] : client.multi.watched) {
    const auto entry = watchers_.find(key);
    entry->second.erase(&client);
    if (!entry->second.empty()) continue;
    watchers_.erase(entry);
    watched_.Remove(key.name);
  }
  client.multi.watched.clear();
  client.Forget(Kept::kWatches);
  client.watched_keys = 0;
  client.watch_broken = false;
}

void Watches::BreakKey(DbIndex db, std::string_view key) {
  if (!watched_.MayContain(key)) return;
  const MutexLock lock(mutex_);
  const auto entry = watchers_.find({db, std::string(key)});
  if (entry == watchers_.end()) return;
  for (const auto& [client, existed] : entry->second) client->watch_broken = true;
}

void Watches::BreakExistingKeys(DbIndex db) {
  const MutexLock lock(mutex_);
  for (auto entry = watchers_.lower_bound({db, {}}); entry != watchers_.end() && entry->first.db == db; ++entry) {
    for (const auto& [client, existed] : entry->second) {
      if (existed) client->watch_broken = true;
    }
  }
}

std::vector<std::string> Watches::KeysIn(DbIndex db) {
  const MutexLock lock(mutex_);
  std::vector<std::string> keys;
  for (auto entry = watchers_.lower_bound({db, {}}); entry != watchers_.end() && entry->first.db == db; ++entry) {
    keys.push_back(entry->first.name);
  }
  return keys;
}

}  // namespace scoria
