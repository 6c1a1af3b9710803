#include "base/version.h"
#include "server/clients/client.h"
#include "server/clients/clients.h"
#include "server/commands/common/client_labels.h"
#include "server/commands/common/databases.h"
#include "server/commands/common/modules.h"
#include "server/exec/admission.h"
#include "storage/engine/store.h"

namespace scoria {
namespace {

void LogIn(Call& call, std::string_view user, std::string_view password) {
  if (call.clients().access.LogIn(call.client, user, password)) return;
  RecordDenial(call.runtime, call.client, {Denial::Reason::kAuth, "AUTH"}, user, call.origin);
  throw CommandError("WRONGPASS invalid username-password pair or user is disabled.");
}

void Auth(Call& call) {
  if (call.args.size() > 2) throw SyntaxError();
  if (call.args.size() == 1 && call.clients().access.Find("default")->needs_no_password()) {
    throw Error(
        "AUTH <password> called without any password configured for the default user. Are you sure your configuration "
        "is correct?");
  }
  const auto user = call.args.size() == 2 ? call.args.Next() : "default";
  LogIn(call, user, call.args.Next());
  call.reply.Ok();
}

void DescribeServer(Call& call) {
  Reply& reply = call.reply;
  reply.Map(7);
  reply.Field("server", "redis");
  reply.Field("version", kRedisVersion);
  reply.Field("proto", static_cast<int64_t>(call.session.protocol));
  reply.Field("id", call.client.id);
  reply.Field("mode", call.config.cluster.enabled ? "cluster" : "standalone");
  reply.Field("role", call.txn.store().is_replica() ? "replica" : "master");
  reply.Bulk("modules");
  ReplyWithModules(reply);
}

void Hello(Call& call) {
  Arguments& args = call.args;
  Protocol protocol = call.session.protocol;
  if (!args.empty()) {
    const int64_t version = args.NextInt64("Protocol version is not an integer or out of range");
    if (version != 2 && version != 3) throw CommandError("NOPROTO unsupported protocol version");
    protocol = static_cast<Protocol>(version);
  }
  Request credentials;
  std::optional<std::string_view> name;
  while (!args.empty()) {
    if (args.Accept("AUTH", 2)) credentials = args.Take(2);
    else if (args.Accept("SETNAME", 1)) name = CheckedLabel(call, args.Next());
    else throw Error("Syntax error in HELLO option '{}'", Excerpt(args.Next()));
  }

  if (!credentials.empty()) LogIn(call, credentials[0], credentials[1]);
  if (!call.client.authenticated) {
    throw CommandError(
        "NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO <proto> AUTH <user> "
        "<pass> option can be used to authenticate the client and select the RESP protocol version at the same time");
  }
  if (name) call.client.SetLabel(&ClientLabels::name, *name);
  call.session.protocol = protocol;
  call.reply.set_protocol(protocol);
  DescribeServer(call);
}

void FindHelloSecrets(Request request, HideWords hide) {
  for (size_t i = 1; i < request.size(); ++i) {
    if (EqualsIgnoringCase(request[i], "AUTH")) hide(i + 1, 2);
  }
}

void Ping(Call& call) {
  if (call.args.size() > 1) throw ArityError(call.command.name);
  if (call.client.subscribed && !call.reply.resp3() && call.origin != Origin::kScript) {
    call.reply.Array(2);
    return call.reply.Field("pong", call.args.empty() ? "" : call.args.Next());
  }
  call.args.empty() ? call.reply.Status("PONG") : call.reply.Bulk(call.args.Next());
}

void Echo(Call& call) { call.reply.Bulk(call.args.Next()); }

void Select(Call& call) {
  const int64_t index = ToInt32(call.args.Next());
  if (index != 0) RefuseInCluster(call, "SELECT");
  call.session.db = CheckedDb(call, index);
  call.reply.Ok();
}

void Quit(Call& call) {
  call.client.Advance(ClientState::kClosing);
  call.reply.Ok();
}

void Reset(Call& call) {
  call.session = {};
  call.client.SetLabel(&ClientLabels::name, {});
  call.client.reads_from_replica = call.client.no_evict = call.client.replies_off = false;
  call.client.replies_to_skip = 0;
  call.clients().Detach(call.client);
  call.clients().access.LogOut(call.client);
  call.reply.Status("RESET");
}

constexpr uint32_t kHandshake = kNoScript | kAnyTime | kFast | kNoAuth | kAllowBusy | kUnrepeatable;

// clang-format off
constexpr Command kConnectionCommands[] = {
    {.name = "auth", .arity = AtLeast(2), .flags = kHandshake, .secrets = SecretsFrom<1>, .run = Auth, .syntax = "[username] password",
     .summary = "Logs in."},
    {.name = "echo", .arity = Exactly(2), .flags = kAnyTime | kFast, .run = Echo, .syntax = "message",
     .summary = "Sends the message back."},
    {.name = "hello", .arity = AtLeast(1), .flags = kHandshake, .secrets = FindHelloSecrets, .run = Hello,
     .syntax = "[protover [AUTH username password] [SETNAME name]]",
     .summary = "Chooses the protocol, logs in, and describes the server."},
    {.name = "ping", .arity = AtLeast(1), .flags = kFast | kWhileSubscribed, .replay = Replay::kIgnored, .run = Ping, .syntax = "[message]",
     .summary = "Answers PONG, or with the message."},
    {.name = "quit", .arity = AtLeast(1), .flags = kHandshake | kNotQueued | kWhileSubscribed, .run = Quit,
     .summary = "Closes the connection."},
    {.name = "reset", .arity = Exactly(1), .flags = kHandshake | kNotQueued | kWhileSubscribed, .run = Reset,
     .summary = "Makes the connection as it was when new."},
    {.name = "select", .arity = Exactly(2), .flags = kAnyTime | kFast, .replay = Replay::kAlways, .run = Select, .syntax = "index",
     .summary = "Chooses the connection's database."},
};
// clang-format on

}  // namespace

CommandFamily ConnectionCommands() { return {"connection", kConnectionCategory, kConnectionCommands}; }

}  // namespace scoria
