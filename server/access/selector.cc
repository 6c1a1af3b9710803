#include "server/access/selector.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/glob.h"
#include "base/text.h"
#include "server/spec/foreign_names.h"

namespace scoria {
namespace {

constexpr const char* kSyntaxError = "Syntax error";
constexpr const char* kUnknownName = "Unknown command or category name in ACL";

void CheckOneWord(std::string_view pattern) {
  if (std::ranges::any_of(pattern, [](unsigned char c) { return c == 0 || std::isspace(c); }))
    throw AclError(kSyntaxError);
}

std::string Joined(const std::vector<std::string>& words) { return fmt::format("{}", fmt::join(words, " ")); }

}  // namespace

Selector::Selector(bool all_channels) : all_channels_(all_channels) { ResetCommands(false); }

void Selector::Apply(std::string_view rule) {
  const std::string word = Lowercase(rule);
  if (word == "allkeys" || word == "~*" || word == "resetkeys") {
    all_keys_ = word != "resetkeys";
    keys_.clear();
  } else if (word == "allchannels" || word == "&*" || word == "resetchannels") {
    all_channels_ = word != "resetchannels";
    channels_.clear();
  } else if (word == "allcommands" || word == "+@all") {
    ResetCommands(true);
  } else if (word == "nocommands" || word == "-@all") {
    ResetCommands(false);
  } else if (word.starts_with('~') || word.starts_with('%')) {
    AddKeyRule(rule);
  } else if (word.starts_with('&')) {
    AddChannelRule(rule.substr(1));
  } else if (word.starts_with('+') || word.starts_with('-')) {
    ChangeCommands(word[0] == '+', word.substr(1));
  } else if (word == "resetdbs" || word.starts_with("db=")) {
    throw AclError("Scoria cannot confine a user to some databases. Confine it to some keys instead");
  } else if (word != "alldbs") {  // Valkey writes that for every user.
    throw AclError(kSyntaxError);
  }
}

void Selector::AddKeyRule(std::string_view rule) {
  if (all_keys_) {
    throw AclError(
        "Adding a pattern after the * pattern (or the 'allkeys' flag) is not valid and does not have any effect. Try "
        "'resetkeys' to start with an empty list of patterns");
  }
  const size_t tilde = std::min(rule.find('~'), rule.size());
  const std::string letters = tilde == 0 ? "rw" : Lowercase(rule.substr(1, tilde - 1));
  if (letters.empty() || letters.find_first_not_of("rw") != std::string::npos) throw AclError(kSyntaxError);
  const std::string pattern(rule.substr(std::min(tilde + 1, rule.size())));
  CheckOneWord(pattern);

  auto existing = std::ranges::find(keys_, pattern, &KeyRule::pattern);
  if (existing == keys_.end()) existing = keys_.insert(existing, {pattern, false, false});
  existing->read |= letters.find('r') != std::string::npos;
  existing->write |= letters.find('w') != std::string::npos;
}

void Selector::AddChannelRule(std::string_view pattern) {
  if (all_channels_) {
    throw AclError(
        "Adding a pattern after the * pattern (or the 'allchannels' flag) is not valid and does not have any effect. "
        "Try 'resetchannels' to start with an empty list of channels");
  }
  CheckOneWord(pattern);
  if (std::ranges::find(channels_, pattern) == channels_.end()) channels_.emplace_back(pattern);
}

void Selector::ResetCommands(bool allowed) {
  commands_.assign(AllCommands().size(), allowed);
  first_words_.clear();
  command_rules_ = {allowed ? "+@all" : "-@all"};
}

void Selector::Allow(const CommandEntry& command, bool allowed) {
  commands_[command.id] = allowed;
  first_words_.erase(command.id);
  for (const CommandEntry* subcommand : command.subcommands) Allow(*subcommand, allowed);
}

void Selector::ChangeCommands(bool allowed, const std::string& name) {
  CheckOneWord(name);
  if (IsForeignName(name)) {
    // It is only remembered.
  } else if (name.starts_with('@')) {
    const std::optional<Category> category = FindCategory(name.substr(1));
    if (!category) throw AclError(kUnknownName);
    for (const CommandEntry& command : AllCommands()) {
      if (command.categories & *category) commands_[command.id] = allowed;
    }
  } else if (const CommandEntry* const command = FindCommand(name)) {
    Allow(*command, allowed);
  } else {
    const size_t bar = name.rfind('|');
    const CommandEntry* const base = bar == std::string::npos ? nullptr : FindCommand(name.substr(0, bar));
    if (!allowed || base == nullptr) throw AclError(kUnknownName);
    if (base->container != nullptr) throw AclError("Allowing first-arg of a subcommand is not supported");
    if (bar + 1 == name.size()) throw AclError(kSyntaxError);
    if (!base->subcommands.empty()) throw AclError(kUnknownName);
    first_words_.emplace(base->id, name.substr(bar + 1));
  }
  std::erase_if(command_rules_, [&](const std::string& rule) {
    return rule.substr(1) == name || rule.substr(1).starts_with(name + '|');
  });
  command_rules_.push_back((allowed ? '+' : '-') + name);
}

bool Selector::AllowsCommand(const CommandEntry& command, Request request) const {
  if (commands_[command.id] || command.has(kNoAuth)) return true;
  const auto [first, last] = first_words_.equal_range(command.id);
  return request.size() > 1 &&
         std::any_of(first, last, [&](const auto& entry) { return EqualsIgnoringCase(entry.second, request[1]); });
}

bool Selector::AllowsKey(std::string_view key, uint16_t use) const {
  return all_keys_ || std::ranges::any_of(keys_, [&](const KeyRule& rule) {
           return (rule.read || !(use & kAccess)) && (rule.write || !(use & (kUpdate | kInsert | kDelete))) &&
                  GlobMatches(rule.pattern, key);
         });
}

bool Selector::AllowsChannel(std::string_view name, bool is_pattern) const {
  return all_channels_ || std::ranges::any_of(channels_, [&](const std::string& pattern) {
           return is_pattern ? pattern == name : GlobMatches(pattern, name);
         });
}

std::optional<Denial> Selector::Check(const CommandEntry& command, Request request) const {
  if (!AllowsCommand(command, request)) return Denial{Denial::Reason::kCommand, std::string(command.name)};
  std::optional<Denial> denial;
  ForEachKey(command, request, [&](std::string_view key, uint16_t use) {
    if (!denial && !AllowsKey(key, use)) denial = {Denial::Reason::kKey, std::string(key)};
  });
  for (const std::string_view channel : ChannelsOf(command, request)) {
    if (!denial && !AllowsChannel(channel, command.channels == ChannelWords::kAllArePatterns)) {
      denial = {Denial::Reason::kChannel, std::string(channel)};
    }
  }
  return denial;
}

bool Selector::reads_all_keys() const {
  return all_keys_ || std::ranges::any_of(keys_, [](const KeyRule& rule) { return rule.read && rule.pattern == "*"; });
}

bool Selector::unrestricted() const { return all_keys_ && all_channels_ && DescribeCommands() == "+@all"; }

std::string Selector::DescribeCommands() const { return Joined(command_rules_); }

std::string Selector::DescribeKeys() const {
  std::vector<std::string> rules;
  rules.reserve(keys_.size());
  for (const KeyRule& rule : keys_) rules.push_back((!rule.write ? "%R~" : !rule.read ? "%W~" : "~") + rule.pattern);
  return all_keys_ ? "~*" : Joined(rules);
}

std::string Selector::DescribeChannels() const {
  if (all_channels_) return "&*";
  return channels_.empty() ? "" : fmt::format("&{}", fmt::join(channels_, " &"));
}

std::string Selector::Describe() const {
  std::vector<std::string> parts = {DescribeKeys(), all_channels_ ? "" : "resetchannels", DescribeChannels(),
                                    DescribeCommands()};
  std::erase(parts, "");
  return Joined(parts);
}

}  // namespace scoria
