#include "base/random.h"
#include "base/text_file.h"
#include "server/clients/clients.h"
#include "server/config/setting.h"
#include "server/exec/admission.h"

namespace scoria {
namespace {

// Words an error of the users, or of their file, as one of the command.
template <void (*kHandler)(Call&)>
void Changing(Call& call) {
  try {
    kHandler(call);
  } catch (const AclError& error) {
    throw Error("{}", error.what());
  } catch (const ConfigError& error) {
    throw Error("{}", error.what());
  }
}

void SetUser(Call& call) {
  const std::string name(call.args.Next());
  const Request rules = call.args.Rest();
  call.clients().access.Set(name, std::vector<std::string>(rules.begin(), rules.end()), call.config, &call.client);
  call.reply.Ok();
}

void DelUser(Call& call) { call.reply.Integer(call.clients().access.Delete(call.args.Rest(), &call.client)); }

void DescribeSelector(Reply& reply, const Selector& selector) {
  reply.Field("commands", selector.DescribeCommands());
  reply.Field("keys", selector.DescribeKeys());
  reply.Field("channels", selector.DescribeChannels());
}

void GetUser(Call& call) {
  const std::shared_ptr<const User> user = call.clients().access.Find(call.args.Next());
  Reply& reply = call.reply;
  if (!user) return reply.Null();
  reply.Map(6);
  reply.Bulk("flags");
  reply.Set(user->Flags().size());
  for (const auto flag : user->Flags()) reply.Bulk(flag);
  reply.Bulk("passwords");
  reply.BulkArray(user->password_hashes());
  DescribeSelector(reply, user->selectors().front());
  reply.Bulk("selectors");
  reply.Array(user->selectors().size() - 1);
  for (const Selector& selector : user->selectors().subspan(1)) {
    reply.Map(3);
    DescribeSelector(reply, selector);
  }
}

template <auto kText>
void ListUsers(Call& call) {
  const auto users = call.clients().access.All();
  call.reply.Array(users.size());
  for (const auto& user : users) call.reply.Bulk((*user.*kText)());
}

void WhoAmI(Call& call) { call.reply.Bulk(call.client.user()->name()); }

void RequireFile(const Config& config) {
  if (config.aclfile.empty())
    throw Error(
        "This instance is not configured to use an ACL file. CONFIG REWRITE stores the users in the config file "
        "instead.");
}

void AclLoad(Call& call) {
  RequireFile(call.config);
  call.clients().access.LoadFile(call.config, &call.client);
  call.reply.Ok();
}

void AclSave(Call& call) {
  RequireFile(call.config);
  std::string lines;
  for (const auto& user : call.clients().access.All()) lines += user->Describe() + '\n';
  ReplaceFile(call.config.aclfile, lines);
  call.reply.Ok();
}

void Cat(Call& call) {
  if (call.args.size() > 1) throw SubcommandSyntaxError(call.request);
  std::vector<std::string_view> names;
  if (call.args.empty()) {
    for (const CategoryName& category : AllCategories()) names.push_back(category.name);
  } else if (const std::optional<Category> category = FindCategory(call.args.Peek())) {
    for (const CommandEntry& command : AllCommands()) {
      if (command.categories & *category) names.push_back(command.name);
    }
  } else {
    throw Error("Unknown category '{}'", Excerpt(call.args.Peek()));
  }
  call.reply.BulkArray(names);
}

void GenPass(Call& call) {
  if (call.args.size() > 1) throw SubcommandSyntaxError(call.request);
  const int64_t bits = call.args.empty() ? 256 : call.args.NextInt64();
  if (bits <= 0 || bits > 4096) {
    throw Error(
        "ACL GENPASS argument must be the number of bits for the output password, a positive number up to 4096");
  }
  call.reply.Bulk(SecureRandomHex((bits + 3) / 4));
}

void DryRun(Call& call) {
  const auto name = call.args.Next();
  const std::shared_ptr<const User> user = call.clients().access.Find(name);
  if (!user) throw Error("User '{}' not found", Excerpt(name));
  const Request request = call.args.Rest();
  const CommandEntry* const command = FindCommand(request, call.config.renames);
  if (command == nullptr) throw Error("Command '{}' not found", Excerpt(request[0]));
  if (!command->accepts(request.size())) throw ArityError(command->name);
  const std::optional<Denial> denial = user->Check(*command, request);
  denial ? call.reply.Bulk(DescribeDenial(*denial, name, /*in_detail=*/true)) : call.reply.Ok();
}

void ShowLog(Call& call) {
  constexpr std::string_view kReasons[] = {"command", "key", "channel", "auth"};
  if (call.args.size() > 1) throw SubcommandSyntaxError(call.request);
  Reply& reply = call.reply;
  if (call.args.Accept("RESET")) {
    call.clients().denials.Clear();
    return reply.Ok();
  }
  const size_t wanted = call.args.empty() ? 10 : std::max<int64_t>(call.args.NextInt64(), 0);
  std::deque<DenialLog::Entry> entries = call.clients().denials.entries();
  while (entries.size() > wanted) entries.pop_back();
  reply.Array(entries.size());
  for (const DenialLog::Entry& entry : entries) {
    reply.Map(10);
    reply.Field("count", entry.count);
    reply.Field("reason", kReasons[static_cast<size_t>(entry.denial.reason)]);
    reply.Field("context", entry.context);
    reply.Field("object", entry.denial.object);
    reply.Field("username", entry.username);
    reply.Bulk("age-seconds");
    reply.Double(static_cast<double>(call.txn.now_ms() - entry.updated_ms) / 1000);
    reply.Field("client-info", entry.client_info);
    reply.Field("entry-id", entry.id);
    reply.Field("timestamp-created", entry.created_ms);
    reply.Field("timestamp-last-updated", entry.updated_ms);
  }
}

constexpr uint32_t kOpen = kNoScript | kAnyTime;
constexpr uint32_t kAclLooks = kOpen | kAdmin;
constexpr uint32_t kAclActs = kAclLooks | kUnrepeatable;

// clang-format off
constexpr Command kAclCommands[] = {
    {.name = "acl|cat", .arity = AtLeast(2), .flags = kOpen, .run = Cat, .syntax = "[category]",
     .summary = "Lists the categories, or the commands in one."},
    {.name = "acl|deluser", .arity = AtLeast(3), .flags = kAclActs | kExclusive, .run = Changing<DelUser>, .syntax = "username...",
     .summary = "Deletes users, and closes their connections."},
    {.name = "acl|dryrun", .arity = AtLeast(4), .flags = kAclLooks, .secrets = SecretsFrom<2>, .run = DryRun,
     .syntax = "username command [arg...]",
     .summary = "Says whether a user could run a command."},
    {.name = "acl|genpass", .arity = AtLeast(2), .flags = kOpen, .run = GenPass, .syntax = "[bits]",
     .summary = "Makes up a password."},
    {.name = "acl|getuser", .arity = Exactly(3), .flags = kAclLooks, .run = GetUser, .syntax = "username",
     .summary = "Describes a user."},
    {.name = "acl|list", .arity = Exactly(2), .flags = kAclLooks, .run = ListUsers<&User::Describe>,
     .summary = "Gives the rules of every user."},
    {.name = "acl|load", .arity = Exactly(2), .flags = kAclActs | kExclusive, .run = Changing<AclLoad>,
     .summary = "Replaces the users with those of `aclfile`."},
    {.name = "acl|log", .arity = AtLeast(2), .flags = kAclActs, .run = ShowLog, .syntax = "[count | RESET]",
     .summary = "Lists what has lately been denied."},
    {.name = "acl|save", .arity = Exactly(2), .flags = kAclActs | kOnWorker, .run = Changing<AclSave>,
     .summary = "Writes the users to `aclfile`."},
    {.name = "acl|setuser", .arity = AtLeast(3), .flags = kAclActs | kExclusive, .secrets = SecretsFrom<2>,
     .run = Changing<SetUser>,
     .syntax = "username [rule...]", .summary = "Creates or changes a user."},
    {.name = "acl|users", .arity = Exactly(2), .flags = kAclLooks, .run = ListUsers<&User::name>,
     .summary = "Lists the users."},
    {.name = "acl|whoami", .arity = Exactly(2), .flags = kOpen, .run = WhoAmI,
     .summary = "Names the connection's user."},
};
// clang-format on

}  // namespace

CommandFamily AclCommands() { return {"server", 0, kAclCommands}; }

}  // namespace scoria
