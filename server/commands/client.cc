#include "server/clients/client.h"

#include "server/clients/blocked_clients.h"
#include "server/commands/common/client_labels.h"
#include "server/dispatch/call.h"
#include "server/server.h"

namespace scoria {
namespace {

void Id(Call& call) { call.reply.Integer(call.client.id); }

void GetName(Call& call) {
  const std::string name = call.client.labels().name;
  name.empty() ? call.reply.Null() : call.reply.Bulk(name);
}

void SetName(Call& call) {
  call.client.SetLabel(&ClientLabels::name, CheckedLabel(call.args.Next()));
  call.reply.Ok();
}

void SetInfo(Call& call) {
  const auto attribute = call.args.Peek();
  const bool is_name = call.args.Accept("LIB-NAME");
  if (!is_name && !call.args.Accept("LIB-VER")) throw Error("Unrecognized option '{}'", Excerpt(attribute));
  call.client.SetLabel(is_name ? &ClientLabels::library : &ClientLabels::library_version,
                       CheckedLabel(call.args.Next(), attribute));
  call.reply.Ok();
}

void Unblock(Call& call) {
  if (call.args.size() > 2) {
    throw Error("unknown subcommand or wrong number of arguments for '{}'. Try CLIENT HELP.", call.request[1]);
  }
  const auto id = call.args.Next();
  const bool with_error = call.args.Accept("ERROR");
  if (!call.args.empty() && !call.args.Accept("TIMEOUT"))
    throw Error("CLIENT UNBLOCK reason should be TIMEOUT or ERROR");
  BlockedClients& blocked = call.server.blocked_clients();
  call.reply.Integer(with_error ? blocked.Fail(ToInt64(id), "UNBLOCKED client unblocked via CLIENT UNBLOCK")
                                : blocked.TimeOut(ToInt64(id)));
}

constexpr uint32_t kLooks = kNoScript | kAnyTime;
constexpr uint32_t kActs = kLooks | kUnrepeatable;

// clang-format off
constexpr Command kCommands[] = {
    {.name = "client|getname", .arity = Exactly(2), .flags = kLooks, .run = GetName,
     .summary = "Gives the connection's name."},
    {.name = "client|id", .arity = Exactly(2), .flags = kLooks, .run = Id, .summary = "Gives the connection's id."},
    {.name = "client|setinfo", .arity = Exactly(4), .flags = kActs, .run = SetInfo,
     .syntax = "<LIB-NAME name | LIB-VER version>", .summary = "Says which library the client uses."},
    {.name = "client|setname", .arity = Exactly(3), .flags = kActs, .run = SetName, .syntax = "name",
     .summary = "Names the connection."},
    {.name = "client|unblock", .arity = AtLeast(3), .flags = kActs | kAdmin, .run = Unblock,
     .syntax = "id [TIMEOUT | ERROR]", .summary = "Ends another client's blocking command."},
};
// clang-format on

}  // namespace

CommandFamily ClientCommands() { return {"connection", kConnectionCategory, kCommands}; }

}  // namespace scoria
