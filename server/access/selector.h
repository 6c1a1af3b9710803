#pragma once

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "server/spec/command_table.h"

namespace scoria {

// A rule that cannot be applied. The message never repeats the rule, which may hold a password.
class AclError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Denial {
  enum class Reason { kCommand, kKey, kChannel, kAuth };

  Reason reason;
  std::string object;  // The name of the command, key or channel.
};

// One set of permissions: commands, with the keys and channels that they may touch.
class Selector {
 public:
  explicit Selector(bool all_channels);

  void Apply(std::string_view rule);  // Throws AclError.

  std::optional<Denial> Check(const CommandEntry& command, Request request) const;
  bool AllowsKey(std::string_view key, uint16_t use) const;
  // A pattern is allowed only if a rule names that very pattern.
  bool AllowsChannel(std::string_view name, bool is_pattern) const;
  bool reads_all_keys() const;
  bool unrestricted() const;

  // Each is a string of rules.
  std::string DescribeCommands() const;
  std::string DescribeKeys() const;
  std::string DescribeChannels() const;
  std::string Describe() const;

 private:
  struct KeyRule {
    std::string pattern;
    bool read;
    bool write;
  };

  void AddKeyRule(std::string_view rule);
  void AddChannelRule(std::string_view pattern);
  void ResetCommands(bool allowed);
  void ChangeCommands(bool allowed, const std::string& name);
  void Allow(const CommandEntry& command, bool allowed);
  bool AllowsCommand(const CommandEntry& command, Request request) const;

  bool all_keys_ = false;
  std::vector<KeyRule> keys_;
  bool all_channels_;
  std::vector<std::string> channels_;
  std::vector<bool> commands_;                      // By id.
  std::multimap<size_t, std::string> first_words_;  // Of commands that are allowed only with these, as in +select|0.
  std::vector<std::string> command_rules_;          // Those since the last +@all or -@all, which comes first.
};

}  // namespace scoria
