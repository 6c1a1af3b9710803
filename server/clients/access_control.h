#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "server/access/user.h"
#include "server/clients/client_registry.h"

namespace scoria {

class PubSub;

// The users, and which one each client is. A change reaches the clients at once, and closes those that it leaves
// without a user, or subscribed to a channel that is now forbidden. Thread-safe; each change throws AclError and then
// changes nothing.
class AccessControl {
 public:
  // From `aclfile`, or from the `user` settings and `requirepass`.
  AccessControl(const Config& config, ClientRegistry& clients, PubSub& pubsub);

  // Makes the client the default user, which logs it in only if that needs no password.
  void LogOut(Client& client);
  bool LogIn(Client& client, std::string_view name, std::string_view password);
  // For a client whose certificate names the user.
  bool LogInWithoutPassword(Client& client, std::string_view name);

  std::shared_ptr<const User> Find(std::string_view name) const;
  std::vector<std::shared_ptr<const User>> All() const;

  // The `user` lines that a config file needs. A default user that `requirepass` explains has none, since such a line
  // would override a later change to `requirepass`.
  std::vector<std::string> Declarations(const Config& config) const;

  void Set(const std::string& name, std::span<const std::string> rules, const Config& config, const Client* author);
  size_t Delete(Request names, const Client* author);
  void SetDefaultPassword(const std::string& password, const Config& config);
  void LoadFile(const Config& config, const Client* author);

 private:
  using Users = std::map<std::string, std::shared_ptr<const User>, std::less<>>;

  void Install(Users users, const Client* author) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool MayKeepSubscriptions(const Client& client, const User& user);

  ClientRegistry& clients_;
  PubSub& pubsub_;
  mutable Mutex mutex_;
  Users users_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace scoria
