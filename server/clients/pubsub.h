#pragma once

#include <absl/functional/function_ref.h>

#include <array>
#include <atomic>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/mutex.h"
#include "server/clients/client.h"

namespace scoria {

enum class Subscription { kChannel, kPattern, kShard };

// Who listens to what. Thread-safe.
class PubSub {
 public:
  // Gets the count that the client is to be told. No message can come between the change and this call.
  using Confirm = absl::FunctionRef<void(size_t subscriptions)>;

  void Subscribe(Client& client, Subscription kind, std::string_view name, Confirm confirm);
  void Unsubscribe(Client& client, Subscription kind, std::string_view name, Confirm confirm);
  void Forget(Client& client);

  // For both, `kind` is kChannel, which reaches patterns too, or kShard.
  void Publish(Subscription kind, std::string_view channel, std::string_view message, const PushTerms& terms);
  size_t CountReceivers(Subscription kind, std::string_view channel);

  // What matching a channel against every pattern may cost: see GlobSteps.
  uint64_t StepsToMatch(std::string_view channel) const;

  size_t CountSubscribers(Subscription kind, std::string_view name);
  size_t CountNames(Subscription kind);
  std::vector<std::string> Names(Subscription kind);
  size_t CountNamesOf(ClientId client, Subscription kind);
  std::vector<std::string> NamesOf(ClientId client, Subscription kind);

 private:
  struct Index {
    std::map<std::string, std::set<Client*>, std::less<>> by_name;
    std::map<ClientId, std::set<std::string, std::less<>>> by_client;

    size_t CountOf(ClientId client) const;
  };

  Index& IndexOf(Subscription kind) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return indexes_[static_cast<size_t>(kind)];
  }
  size_t Recount(Client& client, Subscription kind) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // The pattern is null for those who subscribed to the channel by name.
  void ForEachAudience(Subscription kind, std::string_view channel,
                       absl::FunctionRef<void(const std::string* pattern, const std::set<Client*>&)> visit);

  Mutex mutex_;
  std::array<Index, 3> indexes_ ABSL_GUARDED_BY(mutex_);
  std::atomic<uint64_t> pattern_bytes_ = 0;
};

}  // namespace scoria
