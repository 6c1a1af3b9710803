#pragma once

#include <span>
#include <string>
#include <vector>

#include "server/access/selector.h"

namespace scoria {

// An ACL user: how to log in as it, and what it may do. A request must be allowed, as a whole, by one of its selectors.
class User {
 public:
  // Disabled, and allowed nothing but perhaps every channel. Throws AclError for a name that is not one printable word.
  User(std::string name, bool all_channels_by_default);

  // Applies the rules of ACL SETUSER, among which a selector in parentheses may span several words. On an AclError,
  // `culprit` is the rule at fault, with any password left out.
  void Apply(std::span<const std::string> rules, std::string& culprit);

  const std::string& name() const { return name_; }
  bool enabled() const { return enabled_; }
  bool needs_no_password() const { return no_password_; }
  bool unrestricted() const { return selectors_.front().unrestricted(); }
  const std::vector<std::string>& password_hashes() const { return password_hashes_; }
  std::span<const Selector> selectors() const { return selectors_; }  // The first is the user's own.

  // Takes the same time wherever a wrong password differs.
  bool Accepts(std::string_view password) const;
  std::optional<Denial> Check(const CommandEntry& command, Request request) const;

  std::vector<std::string_view> Flags() const;
  // The line of ACL LIST, which as a setting makes this user again.
  std::string Describe() const;

 private:
  void ApplyRule(std::string_view rule);
  void AddPassword(const std::string& hash);
  void RemovePassword(const std::string& hash);
  void AddSelector(std::string_view rules);

  std::string name_;
  bool all_channels_by_default_;
  bool enabled_ = false;
  bool no_password_ = false;
  bool sanitize_payload_ = true;
  std::vector<std::string> password_hashes_;
  std::vector<Selector> selectors_;
};

}  // namespace scoria
