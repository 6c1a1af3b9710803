// COMMAND, which describes the command table.
#include <algorithm>

#include "base/glob.h"
#include "server/commands/common/modules.h"
#include "server/commands/common/open_array.h"
#include "server/exec/call.h"
#include "server/spec/syntax.h"

namespace scoria {
namespace {

struct BitName {
  uint32_t bit;
  std::string_view name;
};

constexpr BitName kFlagNames[] = {
    {kWrite, "write"},
    {kReadOnly, "readonly"},
    {kGrows, "denyoom"},
    {kAdmin, "admin"},
    {kPubSub, "pubsub"},
    {kNoScript, "noscript"},
    {kBlocking, "blocking"},
    {kLoading, "loading"},
    {kStale, "stale"},
    {kSkipMonitor, "skip_monitor"},
    {kSkipSlowlog, "skip_slowlog"},
    {kFast, "fast"},
    {kNoAuth, "no_auth"},
    {kNoMulti, "no_multi"},
    {kAllowBusy, "allow_busy"},
};
constexpr BitName kKeyUseNames[] = {{kRO, "RO"},         {kRW, "RW"},         {kOW, "OW"},
                                    {kRM, "RM"},         {kAccess, "access"}, {kUpdate, "update"},
                                    {kInsert, "insert"}, {kDelete, "delete"}, {kNotKey, "not_key"}};

std::vector<std::string> NamesOf(uint32_t bits, std::span<const BitName> names) {
  std::vector<std::string> found;
  for (const auto& [bit, name] : names) {
    if (bits & bit) found.emplace_back(name);
  }
  return found;
}

void ReplyWithNames(Reply& reply, const std::vector<std::string>& names) {
  reply.Set(names.size());
  for (const std::string& name : names) reply.Status(name);
}

// Cluster clients find the slot of a shard channel as they do that of a key.
std::span<const KeySpec> SpecsOf(const Command& command) {
  static constexpr KeySpec kChannels[] = {KeyAt(1, kNotKey), KeysFrom(1, kNotKey)};
  if (command.name == "sunsubscribe" || (command.flags & kSharded))
    return {&kChannels[command.channels != ChannelWords::kFirst], 1};
  return {command.keys.begin(), std::ranges::find(command.keys, 0, &KeySpec::use)};
}

bool IsPlainRange(const KeySpec& spec) { return spec.keyword.empty() && !spec.counted && spec.share == 0; }

// The first key, the last and the step, which cover only the keys at fixed positions.
std::array<int, 3> FixedKeyRange(const Command& command) {
  std::array<int, 3> range = {};
  for (const KeySpec& spec : SpecsOf(command)) {
    if (IsPlainRange(spec))
      range = {range[0] != 0 ? range[0] : spec.first, spec.last < 0 ? spec.last : spec.first + spec.last, spec.step};
  }
  return range;
}

void StartSearchSpec(Reply& reply, std::string_view name, std::string_view type, size_t fields) {
  reply.Bulk(name);
  reply.Map(2);
  reply.Field("type", type);
  reply.Bulk("spec");
  reply.Map(fields);
}

void DescribeKeySpec(Reply& reply, const KeySpec& spec) {
  reply.Map(3);
  reply.Bulk("flags");
  ReplyWithNames(reply, NamesOf(spec.use, kKeyUseNames));
  if (spec.keyword.empty()) {
    StartSearchSpec(reply, "begin_search", "index", 1);
    reply.Field("index", spec.first);
  } else {
    StartSearchSpec(reply, "begin_search", "keyword", 2);
    reply.Field("keyword", spec.keyword);
    reply.Field("startfrom", spec.first);
  }
  StartSearchSpec(reply, "find_keys", spec.counted ? "keynum" : "range", 3);
  if (spec.counted) {
    reply.Field("keynumidx", int64_t{0});
    reply.Field("firstkey", 1);
    reply.Field("keystep", spec.step);
  } else {
    reply.Field("lastkey", spec.last);
    reply.Field("keystep", spec.step);
    reply.Field("limit", spec.share);
  }
}

void DescribeCommand(Reply& reply, const CommandEntry& command) {
  reply.Array(10);
  reply.Field(command.name, command.arity);
  std::vector<std::string> flags = NamesOf(command.flags, kFlagNames);
  if (!std::ranges::all_of(SpecsOf(command), IsPlainRange)) flags.emplace_back("movablekeys");
  ReplyWithNames(reply, flags);
  for (const int position : FixedKeyRange(command)) reply.Integer(position);
  std::vector<std::string> categories;
  for (const auto& [category, name] : AllCategories()) {
    if (command.categories & category) categories.push_back(fmt::format("@{}", name));
  }
  ReplyWithNames(reply, categories);
  reply.Set(0);  // No tips: see docs/differences.md.
  reply.Set(SpecsOf(command).size());
  for (const KeySpec& spec : SpecsOf(command)) DescribeKeySpec(reply, spec);
  command.subcommands.empty() ? reply.Set(0) : reply.Array(command.subcommands.size());
  for (const CommandEntry* subcommand : command.subcommands) DescribeCommand(reply, *subcommand);
}

std::string_view TypeOf(const SyntaxNode& node) {
  switch (node.kind) {
    case SyntaxNode::Kind::kToken: return "pure-token";
    case SyntaxNode::Kind::kBlock: return "block";
    case SyntaxNode::Kind::kOneOf: return "oneof";
    default:
      const bool is_key = node.name.starts_with("key") || node.name.ends_with("key") || node.name == "source" ||
                          node.name == "destination";
      return is_key ? "key" : "string";
  }
}

void DocumentArguments(Reply& reply, const std::vector<SyntaxNode>& nodes) {
  reply.Bulk("arguments");
  reply.Array(nodes.size());
  for (const SyntaxNode& node : nodes) {
    const std::vector<std::string> flags =
        NamesOf(node.optional | node.multiple << 1, {{{1, "optional"}, {2, "multiple"}}});
    reply.Map(3 + !node.token.empty() + !flags.empty());
    reply.Field("name", node.name);
    reply.Field("type", TypeOf(node));
    if (node.children.empty()) reply.Field("display_text", node.name);
    if (!node.token.empty()) reply.Field("token", node.token);
    if (!flags.empty()) {
      reply.Bulk("flags");
      ReplyWithNames(reply, flags);
    }
    if (!node.children.empty()) DocumentArguments(reply, node.children);
  }
}

void Document(Reply& reply, std::span<const CommandEntry* const> commands) {
  reply.Map(commands.size());
  for (const CommandEntry* command : commands) {
    reply.Bulk(command->name);
    reply.Map(2 + !command->syntax.empty() + !command->subcommands.empty());
    reply.Field("summary", command->summary);
    reply.Field("group", command->group);
    if (!command->syntax.empty()) DocumentArguments(reply, ParseSyntax(command->syntax));
    if (command->subcommands.empty()) continue;
    reply.Bulk("subcommands");
    Document(reply, command->subcommands);
  }
}

std::vector<const CommandEntry*> TopLevelCommands(const Call& call) {
  std::vector<const CommandEntry*> commands;
  for (const CommandEntry& command : AllCommands()) {
    if (command.container == nullptr && !IsTakenAway(command, call.config.renames)) commands.push_back(&command);
  }
  return commands;
}

// All of them if none is named. An unknown name gives a null.
std::vector<const CommandEntry*> NamedCommands(Call& call) {
  std::vector<const CommandEntry*> commands =
      call.args.empty() ? TopLevelCommands(call) : std::vector<const CommandEntry*>();
  for (const auto name : call.args.Rest()) {
    const CommandEntry* const command = name.find('|') != std::string_view::npos
                                            ? FindCommand(name)
                                            : FindCommand(Request(&name, 1), call.config.renames);
    commands.push_back(command);
  }
  call.txn.Charge(8 * commands.size());
  return commands;
}

void CommandInfo(Call& call) {
  const std::vector<const CommandEntry*> commands = NamedCommands(call);
  call.reply.Array(commands.size());
  for (const CommandEntry* command : commands)
    command == nullptr ? call.reply.Null() : DescribeCommand(call.reply, *command);
}

void Docs(Call& call) {
  std::vector<const CommandEntry*> commands = NamedCommands(call);
  std::erase(commands, nullptr);
  Document(call.reply, commands);
}

void CommandCount(Call& call) { call.reply.Integer(TopLevelCommands(call).size()); }

void CommandList(Call& call) {
  Arguments& args = call.args;
  std::function<bool(const CommandEntry&)> matches = [](const CommandEntry& /*command*/) { return true; };
  if (args.size() == 3 && args.Accept("FILTERBY")) {
    if (args.Accept("PATTERN")) {
      matches = [pattern = Lowercase(args.Next())](const CommandEntry& command) {
        return GlobMatches(pattern, command.name);
      };
    } else if (args.Accept("ACLCAT")) {
      matches = [category = FindCategory(args.Next())](const CommandEntry& command) {
        return category && (command.categories & *category);
      };
    } else if (args.Accept("MODULE")) {
      matches = [is_json = args.Next() == kJsonModule](const CommandEntry& command) {
        return is_json && (command.categories & kJsonCategory);
      };
    }
  }
  args.ExpectEnd();
  std::vector<std::string_view> names;
  for (const CommandEntry& command : AllCommands()) {
    if (matches(command) && !IsTakenAway(command, call.config.renames)) names.push_back(command.name);
  }
  call.reply.BulkArray(names);
}

template <bool kWithFlags>
void GetKeys(Call& call) {
  const Request request = call.args.Rest();
  const CommandEntry* const command = FindCommand(request, call.config.renames);
  if (command == nullptr) throw Error("Invalid command specified");
  if (command->keys[0].use == 0) throw Error("The command has no key arguments");
  if (!command->accepts(request.size())) throw Error("Invalid number of arguments specified for command");
  OpenArray keys(call.reply);
  ForEachKey(*command, request, [&](std::string_view key, uint16_t use) {
    Reply& reply = keys.Add();
    if (kWithFlags) reply.Array(2);
    reply.Bulk(key);
    if (kWithFlags) ReplyWithNames(reply, NamesOf(use, kKeyUseNames));
  });
  if (keys.size() == 0 && !(command->categories & kScriptingCategory))
    throw Error("Invalid arguments specified for command");
  keys.Finish();
}

// clang-format off
constexpr Command kCommandCommands[] = {
    {.name = "command", .arity = AtLeast(1), .flags = kAnyTime, .run = CommandInfo, .summary = "Describes every command."},
    {.name = "command|count", .arity = Exactly(2), .flags = kAnyTime, .run = CommandCount, .summary = "Counts the commands."},
    {.name = "command|docs", .arity = AtLeast(2), .flags = kAnyTime, .run = Docs, .syntax = "[command...]",
     .summary = "Gives the summaries and syntax of commands."},
    {.name = "command|getkeys", .arity = AtLeast(3), .flags = kAnyTime, .run = GetKeys<false>,
     .syntax = "command [arg...]", .summary = "Picks out the keys of a request."},
    {.name = "command|getkeysandflags", .arity = AtLeast(3), .flags = kAnyTime, .run = GetKeys<true>,
     .syntax = "command [arg...]", .summary = "Picks out the keys of a request, with what it does to each."},
    {.name = "command|info", .arity = AtLeast(2), .flags = kAnyTime, .run = CommandInfo, .syntax = "[command...]",
     .summary = "Gives the arity, flags and keys of commands."},
    {.name = "command|list", .arity = AtLeast(2), .flags = kAnyTime, .run = CommandList,
     .syntax = "[FILTERBY <MODULE name | ACLCAT category | PATTERN pattern>]", .summary = "Lists the commands."},
};
// clang-format on

}  // namespace

CommandFamily CommandCommands() { return {"server", kConnectionCategory, kCommandCommands}; }

}  // namespace scoria
