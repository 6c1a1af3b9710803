#include "server/clients/client.h"

#include "server/clients/clients.h"
#include "server/commands/common/client_labels.h"
#include "server/exec/call.h"

namespace scoria {
namespace {

void Id(Call& call) { call.reply.Integer(call.client.id); }

void GetName(Call& call) {
  const std::string name = call.client.labels().name;
  name.empty() ? call.reply.Null() : call.reply.Bulk(name);
}

void SetName(Call& call) {
  call.client.SetLabel(&ClientLabels::name, CheckedLabel(call, call.args.Next()));
  call.reply.Ok();
}

void SetInfo(Call& call) {
  const auto attribute = call.args.Peek();
  const bool is_name = call.args.Accept("LIB-NAME");
  if (!is_name && !call.args.Accept("LIB-VER")) throw Error("Unrecognized option '{}'", Excerpt(attribute));
  call.client.SetLabel(is_name ? &ClientLabels::library : &ClientLabels::library_version,
                       CheckedLabel(call, call.args.Next(), attribute));
  call.reply.Ok();
}

void ClientInfo(Call& call) { call.reply.Verbatim(call.clients().Describe(call.client, call.txn.now_ms()) + '\n'); }

bool ParseSwitch(Arguments& args) {
  if (args.Accept("ON")) return true;
  if (args.Accept("OFF")) return false;
  throw SyntaxError();
}

void NoEvict(Call& call) {
  call.client.no_evict = ParseSwitch(call.args);
  call.reply.Ok();
}

void NoTouch(Call& call) {
  call.session.no_touch = ParseSwitch(call.args);
  call.reply.Ok();
}

void SetReplyMode(Call& call) {
  const bool skip = call.args.Accept("SKIP");
  if (!skip) call.client.replies_off = !ParseSwitch(call.args);
  call.client.replies_to_skip = skip && !call.client.replies_off ? 2 : 0;  // This command's, and the next one's.
  call.reply.Ok();
}

constexpr uint32_t kClientLooks = kNoScript | kAnyTime;
constexpr uint32_t kClientActs = kClientLooks | kUnrepeatable;

// clang-format off
constexpr Command kClientCommands[] = {
    {.name = "client|getname", .arity = Exactly(2), .flags = kClientLooks, .run = GetName,
     .summary = "Gives the connection's name."},
    {.name = "client|id", .arity = Exactly(2), .flags = kClientLooks, .run = Id, .summary = "Gives the connection's id."},
    {.name = "client|info", .arity = Exactly(2), .flags = kClientLooks, .run = ClientInfo, .summary = "Describes the connection."},
    {.name = "client|no-evict", .arity = Exactly(3), .flags = kClientActs | kAdmin, .run = NoEvict, .syntax = "<ON | OFF>",
     .summary = "Keeps the connection from being closed for the memory that it holds."},
    {.name = "client|no-touch", .arity = Exactly(3), .flags = kClientLooks, .run = NoTouch, .syntax = "<ON | OFF>",
     .summary = "Keeps the connection's reads out of the access statistics."},
    {.name = "client|reply", .arity = Exactly(3), .flags = kClientActs, .run = SetReplyMode, .syntax = "<ON | OFF | SKIP>",
     .summary = "Turns replies on or off."},
    {.name = "client|setinfo", .arity = Exactly(4), .flags = kClientActs, .run = SetInfo,
     .syntax = "<LIB-NAME name | LIB-VER version>", .summary = "Says which library the client uses."},
    {.name = "client|setname", .arity = Exactly(3), .flags = kClientActs, .run = SetName, .syntax = "name",
     .summary = "Names the connection."},
};
// clang-format on

}  // namespace

CommandFamily ClientCommands() { return {"connection", kConnectionCategory, kClientCommands}; }

}  // namespace scoria
