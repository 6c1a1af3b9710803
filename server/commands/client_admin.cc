// The subcommands of CLIENT that look at, or act on, other clients.
#include <algorithm>
#include <functional>

#include "server/clients/clients.h"
#include "server/exec/call.h"

namespace scoria {
namespace {

using Filter = std::function<bool(const Client&)>;

Filter TypeFilter(std::string_view name) {
  const std::string type = Lowercase(name);
  if (type != "normal" && type != "pubsub" && type != "master" && type != "replica" && type != "slave") {
    throw Error("Unknown client type '{}'", Excerpt(name));
  }
  return [type](const Client& client) {
    if (client.kind == ClientKind::kReplica) return type == "replica" || type == "slave";
    if (client.kind == ClientKind::kPrimary) return type == "master";
    return type == (client.subscribed ? "pubsub" : "normal");
  };
}

void ClientList(Call& call) {
  std::vector<std::shared_ptr<Client>> clients;
  if (call.args.Accept("ID", 1)) {
    for (const auto id : call.args.Rest()) {
      if (auto client = call.clients().registry.Find(ToInt64(id, "Invalid client ID")))
        clients.push_back(std::move(client));
    }
  } else {
    clients = call.clients().registry.All();
    if (call.args.size() == 2 && call.args.Accept("TYPE")) {
      std::erase_if(clients,
                    [matches = TypeFilter(call.args.Next())](const auto& client) { return !matches(*client); });
    }
    call.args.ExpectEnd();
  }
  call.txn.Charge(8 * clients.size());
  std::string lines;
  for (const auto& client : clients) lines += call.clients().Describe(*client, call.txn.now_ms()) + '\n';
  call.reply.Verbatim(lines);
}

Filter AddressFilter(std::string Peer::*end, std::string_view address) {
  return [=](const Client& client) { return client.peer.*end == address; };
}

Filter ParseKillFilter(Call& call) {
  Arguments& args = call.args;
  if (args.Accept("ADDR", 1)) return AddressFilter(&Peer::address, args.Next());
  if (args.Accept("LADDR", 1)) return AddressFilter(&Peer::local_address, args.Next());
  if (args.Accept("TYPE", 1)) return TypeFilter(args.Next());
  if (args.Accept("ID", 1)) {
    const ClientId id = ToInt64In(args.Next(), 1, INT64_MAX, "client-id should be greater than 0");
    return [id](const Client& client) { return client.id == id; };
  }
  if (args.Accept("USER", 1)) {
    const auto name = args.Next();
    if (!call.clients().access.Find(name)) throw Error("No such user '{}'", Excerpt(name));
    return [name](const Client& client) { return client.user() && client.user()->name() == name; };
  }
  if (!args.Accept("MAXAGE", 1)) throw SyntaxError();
  const int64_t age_s = args.NextInt64("maxage is not an integer or out of range");
  if (age_s <= 0) throw Error("maxage should be greater than 0");
  return [age_s, now_ms = call.txn.now_ms()](const Client& client) {
    return (now_ms - client.connected_ms) / 1000 >= age_s;
  };
}

void ClientKill(Call& call) {
  const bool old_form = call.args.size() == 1;
  bool skip_me = !old_form;
  std::vector<Filter> filters;
  if (old_form) filters.push_back(AddressFilter(&Peer::address, call.args.Next()));
  while (!call.args.empty()) {
    if (!call.args.Accept("SKIPME", 1)) filters.push_back(ParseKillFilter(call));
    else if (!(skip_me = call.args.Accept("YES")) && !call.args.Accept("NO")) throw SyntaxError();
  }

  int64_t killed = 0;
  for (const auto& client : call.clients().registry.All()) {
    const bool is_me = client.get() == &call.client;
    if (client->killed() || (is_me && skip_me)) continue;
    if (!std::ranges::all_of(filters, [&](const Filter& matches) { return matches(*client); })) continue;
    if (is_me) client->Advance(ClientState::kClosing);  // It still gets its reply.
    else client->Kill();
    ++killed;
  }
  if (old_form && killed == 0) throw Error("No such client");
  old_form ? call.reply.Ok() : call.reply.Integer(killed);
}

void PauseClients(Call& call) {
  if (call.args.size() > 2) throw SubcommandSyntaxError(call.request);
  const auto timeout = call.args.Next();
  const bool writes_only = call.args.Accept("WRITE");
  if (!call.args.empty() && !call.args.Accept("ALL")) throw Error("CLIENT PAUSE mode must be WRITE or ALL");
  const int64_t timeout_ms = ToInt64(timeout, "timeout is not an integer or out of range");
  if (timeout_ms < 0) throw Error("timeout is negative");
  if (timeout_ms > INT64_MAX - call.txn.now_ms()) throw Error("timeout is out of range");
  call.Finally([&pause = call.clients().pause, until_ms = call.txn.now_ms() + timeout_ms, writes_only] {
    pause.Extend(until_ms, writes_only);
  });
  call.reply.Ok();
}

void Unpause(Call& call) {
  call.Finally([&clients = call.clients()] {
    clients.pause.End();
    clients.WakeAfterPause();
  });
  call.reply.Ok();
}

void Unblock(Call& call) {
  if (call.args.size() > 2) throw SubcommandSyntaxError(call.request);
  const auto id = call.args.Next();
  const bool with_error = call.args.Accept("ERROR");
  if (!call.args.empty() && !call.args.Accept("TIMEOUT"))
    throw Error("CLIENT UNBLOCK reason should be TIMEOUT or ERROR");
  BlockedClients& blocked = call.clients().blocked;
  call.reply.Integer(with_error ? blocked.Fail(ToInt64(id), "UNBLOCKED client unblocked via CLIENT UNBLOCK")
                                : blocked.TimeOut(ToInt64(id)));
}

constexpr uint32_t kAdminLooks = kAdmin | kNoScript | kAnyTime;
constexpr uint32_t kAdminActs = kAdminLooks | kUnrepeatable;

// clang-format off
constexpr Command kClientAdminCommands[] = {
    {.name = "client|kill", .arity = AtLeast(3), .flags = kAdminActs, .run = ClientKill,
     .syntax = "<address | [ID id] [TYPE type] [USER username] [ADDR address] [LADDR address] [MAXAGE seconds] "
               "[SKIPME yes-or-no]>", .summary = "Closes connections."},
    {.name = "client|list", .arity = AtLeast(2), .flags = kAdminLooks, .run = ClientList, .syntax = "[TYPE type | ID id...]",
     .summary = "Describes the connections."},
    {.name = "client|pause", .arity = AtLeast(3), .flags = kAdminActs | kExclusive, .run = PauseClients,
     .syntax = "milliseconds [WRITE | ALL]", .summary = "Holds back commands for a time."},
    {.name = "client|unblock", .arity = AtLeast(3), .flags = kAdminActs, .run = Unblock, .syntax = "id [TIMEOUT | ERROR]",
     .summary = "Ends another client's blocking command."},
    {.name = "client|unpause", .arity = Exactly(2), .flags = kAdminActs, .run = Unpause, .summary = "Ends a pause."},
};
// clang-format on

}  // namespace

CommandFamily ClientAdminCommands() { return {"connection", kConnectionCategory, kClientAdminCommands}; }

}  // namespace scoria
