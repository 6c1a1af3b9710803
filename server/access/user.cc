#include "server/access/user.h"

#include <fmt/format.h>
#include <openssl/crypto.h>

#include <algorithm>
#include <sstream>

#include "base/digest.h"
#include "base/text.h"

namespace scoria {
namespace {

std::string CheckedHash(std::string_view hash) {
  if (hash.size() == 64 && hash.find_first_not_of("0123456789abcdef") == std::string_view::npos)
    return std::string(hash);
  throw AclError("The password hash must be exactly 64 characters and contain only lowercase hexadecimal characters");
}

}  // namespace

User::User(std::string name, bool all_channels_by_default)
    : name_(std::move(name)),
      all_channels_by_default_(all_channels_by_default),
      selectors_{Selector(all_channels_by_default)} {
  if (name_.empty() || std::ranges::any_of(name_, [](unsigned char c) { return c <= ' '; })) {
    throw AclError("Usernames can't contain spaces or null characters");
  }
}

void User::Apply(std::span<const std::string> rules, std::string& culprit) {
  for (auto word = rules.begin(); word != rules.end(); ++word) {
    std::string rule = *word;
    culprit = rule.starts_with('>') || rule.starts_with('<') ? rule.substr(0, 1) + "..." : rule;
    while (rule.starts_with('(') && !rule.ends_with(')')) {
      if (++word == rules.end()) throw AclError("Unmatched parenthesis in acl selector");
      rule += ' ' + *word;
    }
    ApplyRule(rule);
  }
}

void User::ApplyRule(std::string_view rule) {
  const std::string word = Lowercase(rule);
  if (word.empty()) return;
  if (word == "on" || word == "off") {
    enabled_ = word == "on";
  } else if (word == "nopass" || word == "resetpass") {
    no_password_ = word == "nopass";
    password_hashes_.clear();
  } else if (word == "sanitize-payload" || word == "skip-sanitize-payload") {
    sanitize_payload_ = word == "sanitize-payload";
  } else if (word == "clearselectors") {
    selectors_.erase(selectors_.begin() + 1, selectors_.end());
  } else if (word == "reset") {
    *this = User(name_, all_channels_by_default_);
  } else {
    switch (rule.front()) {
      case '>': return AddPassword(Sha256Hex(rule.substr(1)));
      case '#': return AddPassword(CheckedHash(rule.substr(1)));
      case '<': return RemovePassword(Sha256Hex(rule.substr(1)));
      case '!': return RemovePassword(CheckedHash(rule.substr(1)));
      case '(': return AddSelector(rule.substr(1, rule.size() - 2));
      default: return selectors_.front().Apply(rule);
    }
  }
}

void User::AddPassword(const std::string& hash) {
  if (std::ranges::find(password_hashes_, hash) == password_hashes_.end()) password_hashes_.push_back(hash);
  no_password_ = false;
}

void User::RemovePassword(const std::string& hash) {
  if (std::erase(password_hashes_, hash) == 0) {
    throw AclError("The password you are trying to remove from the user does not exist");
  }
}

void User::AddSelector(std::string_view rules) {
  Selector selector(all_channels_by_default_);
  std::istringstream words{std::string(rules)};
  for (std::string rule; words >> rule;) selector.Apply(rule);
  selectors_.push_back(std::move(selector));
}

bool User::Accepts(std::string_view password) const {
  const std::string offered = Sha256Hex(password);
  bool matches = no_password_;
  for (const std::string& hash : password_hashes_)
    matches |= CRYPTO_memcmp(hash.data(), offered.data(), hash.size()) == 0;
  return enabled_ && matches;
}

// Of several denials, the one that got furthest says most.
std::optional<Denial> User::Check(const CommandEntry& command, Request request) const {
  std::optional<Denial> furthest;
  for (const Selector& selector : selectors_) {
    std::optional<Denial> denial = selector.Check(command, request);
    if (!denial) return std::nullopt;
    if (!furthest || denial->reason > furthest->reason) furthest = std::move(denial);
  }
  return furthest;
}

std::vector<std::string_view> User::Flags() const {
  std::vector<std::string_view> flags = {enabled_ ? "on" : "off"};
  if (no_password_) flags.emplace_back("nopass");
  flags.emplace_back(sanitize_payload_ ? "sanitize-payload" : "skip-sanitize-payload");
  return flags;
}

std::string User::Describe() const {
  std::string line = fmt::format("user {} {}", name_, fmt::join(Flags(), " "));
  for (const std::string& hash : password_hashes_) line += " #" + hash;
  line += " " + selectors_.front().Describe();
  for (const Selector& selector : selectors().subspan(1)) line += fmt::format(" ({})", selector.Describe());
  return line;
}

}  // namespace scoria
