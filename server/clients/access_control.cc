#include "server/clients/access_control.h"

#include <algorithm>
#include <iterator>
#include <sstream>

#include "base/text.h"
#include "base/text_file.h"
#include "server/clients/pubsub.h"
#include "server/config/config.h"

namespace scoria {
namespace {

constexpr const char* kDefaultName = "default";

std::shared_ptr<const User> Changed(User user, std::span<const std::string> rules) {
  std::string culprit;
  try {
    user.Apply(rules, culprit);
  } catch (const AclError& error) {
    throw AclError(fmt::format("Error in ACL SETUSER modifier '{}': {}", culprit, error.what()));
  }
  return std::make_shared<const User>(std::move(user));
}

std::vector<std::string> PasswordRules(const std::string& password) {
  return {"resetpass", password.empty() ? "nopass" : '>' + password};
}

// Adds a user from its name and rules.
void Declare(auto& users, std::span<const std::string> words, const Config& config) {
  if (words.empty()) throw AclError("a user needs a name");
  const auto user = Changed(User(words[0], config.acl_all_channels_by_default), words.subspan(1));
  if (!users.emplace(words[0], user).second)
    throw AclError(fmt::format("the user {} is declared twice", Quote(words[0])));
}

void AddDefaultUser(auto& users, const Config& config) {
  std::vector<std::string> rules = PasswordRules(config.requirepass);
  rules.insert(rules.end(), {"on", "~*", "&*", "+@all"});
  users.emplace(kDefaultName, Changed(User(kDefaultName, true), rules));
}

}  // namespace

AccessControl::AccessControl(const Config& config, ClientRegistry& clients, PubSub& pubsub)
    : clients_(clients), pubsub_(pubsub) {
  if (!config.aclfile.empty()) {
    if (!config.users.empty()) throw AclError("users cannot be declared both in the config file and in 'aclfile'");
    LoadFile(config, nullptr);
    return;
  }
  // As with any setting the last line wins, which lets a rewritten file override those that it includes.
  for (const std::vector<std::string>& words : config.users) {
    users_.erase(words.front());
    Declare(users_, words, config);
  }
  AddDefaultUser(users_, config);
}

void AccessControl::LogOut(Client& client) {
  const MutexLock lock(mutex_);
  const std::shared_ptr<const User>& user = users_.at(kDefaultName);
  client.SetUser(user);
  client.authenticated = user->enabled() && user->needs_no_password();
}

bool AccessControl::LogIn(Client& client, std::string_view name, std::string_view password) {
  const MutexLock lock(mutex_);
  const auto found = users_.find(name);
  if (found == users_.end() || !found->second->Accepts(password)) return false;
  client.SetUser(found->second);
  return client.authenticated = true;
}

bool AccessControl::LogInWithoutPassword(Client& client, std::string_view name) {
  const MutexLock lock(mutex_);
  const auto found = users_.find(name);
  if (found == users_.end() || !found->second->enabled()) return false;
  client.SetUser(found->second);
  return client.authenticated = true;
}

std::shared_ptr<const User> AccessControl::Find(std::string_view name) const {
  const MutexLock lock(mutex_);
  const auto found = users_.find(name);
  return found == users_.end() ? nullptr : found->second;
}

std::vector<std::shared_ptr<const User>> AccessControl::All() const {
  const MutexLock lock(mutex_);
  std::vector<std::shared_ptr<const User>> all;
  for (const auto& [name, user] : users_) all.push_back(user);
  return all;
}

std::vector<std::string> AccessControl::Declarations(const Config& config) const {
  if (!config.aclfile.empty()) return {};
  Users implied;
  AddDefaultUser(implied, config);
  std::vector<std::string> lines;
  for (const auto& user : All()) lines.push_back(user->Describe());
  // A line for the default user would hide later edits of `requirepass`. But it must override one in another file.
  const bool is_declared =
      std::ranges::any_of(config.users, [](const auto& words) { return words[0] == kDefaultName; });
  if (!is_declared) std::erase(lines, implied.at(kDefaultName)->Describe());
  return lines;
}

void AccessControl::Set(const std::string& name, std::span<const std::string> rules, const Config& config,
                        const Client* author) {
  const MutexLock lock(mutex_);
  Users users = users_;
  std::shared_ptr<const User>& user = users[name];
  user = Changed(user ? *user : User(name, config.acl_all_channels_by_default), rules);
  Install(std::move(users), author);
}

void AccessControl::SetDefaultPassword(const std::string& password, const Config& config) {
  Set(kDefaultName, PasswordRules(password), config, nullptr);
}

size_t AccessControl::Delete(Request names, const Client* author) {
  if (std::ranges::find(names, kDefaultName) != names.end()) throw AclError("The 'default' user cannot be removed");
  const MutexLock lock(mutex_);
  Users users = users_;
  size_t deleted = 0;
  for (const std::string_view name : names) deleted += users.erase(std::string(name));
  Install(std::move(users), author);
  return deleted;
}

void AccessControl::LoadFile(const Config& config, const Client* author) {
  Users users;
  try {
    ForEachLine(config.aclfile, [&](std::string_view line) {
      std::istringstream stream{std::string(line)};
      const std::vector<std::string> words(std::istream_iterator<std::string>(stream), {});
      if (!EqualsIgnoringCase(words[0], "user")) throw AclError("a line must start with 'user'");
      Declare(users, std::span(words).subspan(1), config);
    });
  } catch (const std::runtime_error& error) {
    throw AclError(error.what());
  }
  AddDefaultUser(users, config);
  const MutexLock lock(mutex_);
  Install(std::move(users), author);
}

void AccessControl::Install(Users users, const Client* author) {
  users_ = std::move(users);
  for (const std::shared_ptr<Client>& client : clients_.All()) {
    const std::shared_ptr<const User> before = client->user();
    if (!before) continue;  // It is just connecting, and will get the new default user.
    if (client->kind == ClientKind::kPrimary) continue;
    const auto after = users_.find(before->name());
    if (after != users_.end()) client->SetUser(after->second);
    if (after != users_.end() && MayKeepSubscriptions(*client, *after->second)) continue;
    if (client.get() == author) client->Advance(ClientState::kClosing);  // It still gets its reply.
    else client->Kill();
  }
}

bool AccessControl::MayKeepSubscriptions(const Client& client, const User& user) {
  if (!client.subscribed) return true;
  for (const Subscription kind : {Subscription::kChannel, Subscription::kPattern, Subscription::kShard}) {
    for (const std::string& name : pubsub_.NamesOf(client.id, kind)) {
      const auto allows = [&](const Selector& selector) {
        return selector.AllowsChannel(name, kind == Subscription::kPattern);
      };
      if (std::ranges::none_of(user.selectors(), allows)) return false;
    }
  }
  return true;
}

}  // namespace scoria
