// Client-side caching: which clients may hold which keys, so that they can be told when one changes. As in Redis, a key
// is known by its name alone, whatever its database. Reads are noted and keys invalidated under the key's lock.
#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/mutex.h"
#include "server/clients/client_registry.h"
#include "server/clients/key_filter.h"

namespace scoria {

struct TrackingOptions {
  ClientId redirect = 0;
  bool no_loop = false;
  std::set<std::string, std::less<>> prefixes;  // In broadcast mode, at least one.
  bool redirect_broken = false;
};

// Thread-safe.
class Tracking {
 public:
  struct Bounds {
    uint64_t keys;  // 0 for no limit.
    uint64_t bytes;
  };
  struct Totals {
    size_t clients;
    size_t keys;
    size_t items;
    size_t prefixes;
  };

  explicit Tracking(const ClientRegistry& clients) : clients_(clients) {}

  void Enable(ClientId client, TrackingOptions options);
  void Disable(ClientId client);
  std::optional<TrackingOptions> OptionsOf(ClientId client);

  // Past the bounds, other keys are invalidated to make room.
  void NoteRead(ClientId client, const std::string& key, const Bounds& bounds, const PushTerms& terms);
  // Tells those who read the key. Returns whether it may also be one for Broadcast.
  [[nodiscard]] bool Invalidate(const std::string& key, ClientId author, const PushTerms& terms);
  // Sends one message for each prefix, with all of a transaction's keys under it.
  void Broadcast(std::vector<std::string_view> keys, ClientId author, const PushTerms& terms);
  void InvalidateAll(const PushTerms& terms);

  Totals totals();

 private:
  using Readers = std::unordered_map<std::string, std::set<ClientId>>;

  void Drop(Readers::iterator entry, ClientId author, const PushTerms& terms) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void DropAll() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void RemovePrefixesOf(ClientId client) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // No key means all of them.
  void Tell(ClientId client, std::span<const std::string_view> keys, const PushTerms& terms)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const ClientRegistry& clients_;
  Mutex mutex_;
  std::map<ClientId, TrackingOptions> options_ ABSL_GUARDED_BY(mutex_);
  std::atomic<bool> in_use_ = false;  // Spares clients that leave the mutex while nobody tracks.
  KeyFilter read_{1 << 16};
  PrefixFilter prefixes_;
  Readers readers_ ABSL_GUARDED_BY(mutex_);
  size_t items_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t key_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace scoria
