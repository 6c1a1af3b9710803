#include "server/clients/tracking.h"

#include <algorithm>

namespace scoria {
namespace {

constexpr size_t kBytesPerKey = 128;
constexpr size_t kBytesPerItem = 48;

}  // namespace

void Tracking::Enable(ClientId client, TrackingOptions options) {
  const MutexLock lock(mutex_);
  for (const std::string& prefix : options.prefixes) prefixes_.Add(prefix);
  RemovePrefixesOf(client);
  options_[client] = std::move(options);
  in_use_ = true;
}

void Tracking::Disable(ClientId client) {
  if (!in_use_) return;
  const MutexLock lock(mutex_);
  RemovePrefixesOf(client);
  options_.erase(client);
  in_use_ = !options_.empty();
  if (!in_use_) DropAll();  // Otherwise the client's entries go as their keys are invalidated.
}

void Tracking::RemovePrefixesOf(ClientId client) {
  const auto found = options_.find(client);
  if (found == options_.end()) return;
  for (const std::string& prefix : found->second.prefixes) prefixes_.Remove(prefix);
}

std::optional<TrackingOptions> Tracking::OptionsOf(ClientId client) {
  const MutexLock lock(mutex_);
  const auto found = options_.find(client);
  return found == options_.end() ? std::nullopt : std::optional(found->second);
}

void Tracking::NoteRead(ClientId client, const std::string& key, const Bounds& bounds, const PushTerms& terms) {
  const MutexLock lock(mutex_);
  const auto [entry, is_new] = readers_.try_emplace(key);
  if (is_new) read_.Add(key);
  key_bytes_ += is_new ? kBytesPerKey + key.size() : 0;
  items_ += entry->second.insert(client).second;
  while (readers_.size() > 1 &&
         ((bounds.keys != 0 && readers_.size() > bounds.keys) || key_bytes_ + items_ * kBytesPerItem > bounds.bytes)) {
    Drop(readers_.begin() == entry ? std::next(entry) : readers_.begin(), /*author=*/0, terms);
  }
}

bool Tracking::Invalidate(const std::string& key, ClientId author, const PushTerms& terms) {
  if (read_.MayContain(key)) {
    const MutexLock lock(mutex_);
    if (const auto entry = readers_.find(key); entry != readers_.end()) Drop(entry, author, terms);
  }
  return prefixes_.MayMatch(key);
}

void Tracking::Broadcast(std::vector<std::string_view> keys, ClientId author, const PushTerms& terms) {
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  const MutexLock lock(mutex_);
  for (const auto& [client, options] : options_) {
    if (options.prefixes.empty() || (options.no_loop && client == author)) continue;
    for (auto first = keys.begin(); first != keys.end();) {
      // A client's prefixes do not overlap, so only the last one that sorts before the key can match.
      const auto after = options.prefixes.upper_bound(*first);
      const bool has_one = after != options.prefixes.begin();
      const auto last = std::find_if_not(
          first, keys.end(), [&](std::string_view key) { return has_one && key.starts_with(*std::prev(after)); });
      if (last != first) Tell(client, {first, last}, terms);
      first = std::max(last, first + 1);
    }
  }
}

void Tracking::InvalidateAll(const PushTerms& terms) {
  const MutexLock lock(mutex_);
  for (const auto& [client, options] : options_) Tell(client, {}, terms);
  DropAll();
}

void Tracking::DropAll() {
  for (const auto& [key, clients] : readers_) read_.Remove(key);
  readers_ = Readers();
  items_ = key_bytes_ = 0;
}

void Tracking::Drop(Readers::iterator entry, ClientId author, const PushTerms& terms) {
  for (const ClientId client : entry->second) {
    const auto found = options_.find(client);
    if (found == options_.end() || !found->second.prefixes.empty()) continue;
    if (!found->second.no_loop || client != author) Tell(client, {{std::string_view(entry->first)}}, terms);
  }
  items_ -= entry->second.size();
  key_bytes_ -= kBytesPerKey + entry->first.size();
  read_.Remove(entry->first);
  readers_.erase(entry);
}

void Tracking::Tell(ClientId client, std::span<const std::string_view> keys, const PushTerms& terms) {
  TrackingOptions& options = options_.at(client);
  const std::shared_ptr<Client> listener = clients_.Find(options.redirect != 0 ? options.redirect : client);
  if (!listener) {
    options.redirect_broken = true;
    const std::shared_ptr<Client> owner = clients_.Find(client);
    if (!owner) return;
    return owner->Push(terms, [&](Reply& push) {
      if (!push.resp3()) return;
      push.Push(2);
      push.Field("tracking-redir-broken", options.redirect);
    });
  }
  listener->Push(terms, [&](Reply& push) {
    if (push.resp3()) {
      push.Push(2);
      push.Bulk("invalidate");
    } else if (options.redirect != 0 && listener->subscribed) {
      push.Push(3);
      push.Field("message", "__redis__:invalidate");
    } else {
      return;  // RESP2 has no other way to say it.
    }
    keys.empty() ? push.Null() : push.BulkArray(keys);
  });
}

Tracking::Totals Tracking::totals() {
  const MutexLock lock(mutex_);
  std::set<std::string_view> prefixes;
  for (const auto& [client, options] : options_) prefixes.insert(options.prefixes.begin(), options.prefixes.end());
  return {.clients = options_.size(), .keys = readers_.size(), .items = items_, .prefixes = prefixes.size()};
}

}  // namespace scoria
