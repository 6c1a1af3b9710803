// Commands that describe the server.
#include "base/system.h"
#include "base/version.h"
#include "server/clients/clients.h"
#include "server/clients/memory_governor.h"
#include "server/commands/common/modules.h"
#include "server/commands/info/info.h"
#include "server/commands/subsystems.h"
#include "server/config/config.h"
#include "server/exec/call.h"

namespace scoria {
namespace {

void Info(Call& call) { call.reply.Verbatim(InfoText(call, call.args.Rest())); }

void MemoryStats(Call& call) {
  const MemoryGovernor::Usage usage = call.subsystems().memory_governor.Measure();
  int64_t keys = 0;
  for (DbIndex db = 0; db < call.txn.databases(); ++db) keys += call.txn.Counts(db).keys;

  Reply& reply = call.reply;
  reply.Map(6);
  reply.Field("peak.allocated", usage.peak_needed);
  reply.Field("total.allocated", usage.needed);
  reply.Field("clients.normal", call.clients().registry.memory().bytes());
  reply.Field("keys.count", keys);
  reply.Field("hot-tier.bytes", usage.hot_tier);
  reply.Field("block-cache.bytes", usage.block_cache);
}

void MemoryDoctor(Call& call) {
  const uint64_t resident = ResidentBytes();
  const uint64_t budget = call.config.limits.memory.total;
  call.reply.Verbatim(
      fmt::format("The process holds {} MB, of a budget of {} MB.{}\n", resident >> 20, budget >> 20,
                  resident > budget ? " CLIENT LIST shows whether clients' buffers are the cause." : ""));
}

void Lolwut(Call& call) {
  if (call.args.Accept("VERSION", 1)) call.args.NextInt64();
  call.reply.Verbatim(fmt::format(
      "     .o O\n    /\"\"\\\n   / o .\\\n  /. O  o\\\n /o . o  .\\\n\nScoria {}, answering as Redis ver. {}\n",
      ScoriaVersion(), kRedisVersion));
}

void ModuleList(Call& call) { ReplyWithModules(call.reply); }

// clang-format off
constexpr Command kInfoCommands[] = {
    {.name = "info", .arity = AtLeast(1), .flags = kAnyTime, .categories = kDangerousCategory, .run = Info,
     .syntax = "[section...]", .summary = "Reports the server's state and statistics."},
    {.name = "lolwut", .arity = AtLeast(1), .flags = kReadOnly | kFast, .run = Lolwut, .syntax = "[VERSION version]",
     .summary = "Draws a cinder cone, and gives the version."},
    {.name = "memory|doctor", .arity = Exactly(2), .run = MemoryDoctor, .summary = "Compares memory with its budget."},
    {.name = "memory|stats", .arity = Exactly(2), .run = MemoryStats, .summary = "Says what memory is used for."},
    {.name = "module|list", .arity = Exactly(2), .flags = kAdmin | kNoScript, .run = ModuleList,
     .summary = "Lists ReJSON, whose commands are built in."},
};
// clang-format on

}  // namespace

CommandFamily InfoCommands() { return {"server", 0, kInfoCommands}; }

}  // namespace scoria
