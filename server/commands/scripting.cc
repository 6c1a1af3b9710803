#include "server/commands/common/script_arguments.h"
#include "server/commands/subsystems.h"
#include "server/exec/running_scripts.h"
#include "server/scripting/scripts.h"

namespace scoria {
namespace {

void Eval(Call& call) {
  const auto source = call.args.Next();
  const Request keys = TakeScriptKeys(call.args);
  Scripts& scripts = call.subsystems().scripts;
  const auto keep = call.origin == Origin::kReplay ? Scripts::Keep::kIfItFits : Scripts::Keep::kWhileRecent;
  scripts.Run(call, *scripts.Add(call, source, keep), keys, call.args.Rest());
}

void EvalSha(Call& call) {
  const auto sha = call.args.Next();
  const auto no_script = [] { return CommandError("NOSCRIPT No matching script. Please use EVAL."); };
  if (sha.size() != 40) throw no_script();
  const Request keys = TakeScriptKeys(call.args);
  const auto script = call.subsystems().scripts.Find(sha);
  if (!script) throw no_script();
  call.subsystems().scripts.Run(call, *script, keys, call.args.Rest());
}

void ScriptLoad(Call& call) {
  call.reply.Bulk(call.subsystems().scripts.Add(call, call.args.Next(), Scripts::Keep::kUntilFlushed)->sha);
}

void Exists(Call& call) {
  call.reply.Array(call.args.size());
  for (const auto sha : call.args.Rest()) call.reply.Integer(call.subsystems().scripts.Find(sha) != nullptr);
}

void ScriptFlush(Call& call) {
  if (!call.args.Accept("ASYNC")) call.args.Accept("SYNC");
  if (!call.args.empty()) throw Error("SCRIPT FLUSH only support SYNC|ASYNC option");
  call.subsystems().scripts.Flush();
  call.reply.Ok();
}

void ScriptKill(Call& call) {
  call.runtime.running_scripts.Kill(/*functions=*/false);
  call.reply.Ok();
}

void ScriptDebug(Call& call) {
  if (!call.args.Accept("NO")) throw Error("Scoria has no Lua debugger");
  call.reply.Ok();
}

constexpr uint32_t kRuns = kNoScript | kStale | kSkipMonitor;
constexpr uint32_t kScriptActs = kNoScript | kUnrepeatable;

// clang-format off
constexpr Command kScriptingCommands[] = {
    {.name = "eval", .arity = AtLeast(3), .flags = kRuns | kScripted, .keys = {CountedKeys(2, kUpdates | kAccess)},
     .run = Eval, .syntax = "script numkeys [key...] [arg...]", .summary = "Runs a Lua script as one transaction."},
    {.name = "eval_ro", .arity = AtLeast(3), .flags = kRuns | kReadOnly, .keys = {CountedKeys(2, kReads)}, .run = Eval,
     .syntax = "script numkeys [key...] [arg...]", .summary = "Runs a Lua script that may not write."},
    {.name = "evalsha", .arity = AtLeast(3), .flags = kRuns | kScripted, .keys = {CountedKeys(2, kUpdates | kAccess)},
     .run = EvalSha, .syntax = "sha1 numkeys [key...] [arg...]", .summary = "Runs a script that the server has seen."},
    {.name = "evalsha_ro", .arity = AtLeast(3), .flags = kRuns | kReadOnly, .keys = {CountedKeys(2, kReads)},
     .run = EvalSha, .syntax = "sha1 numkeys [key...] [arg...]",
     .summary = "Runs a script that the server has seen, and lets it write nothing."},
    {.name = "script|debug", .arity = Exactly(3), .flags = kNoScript, .run = ScriptDebug, .syntax = "NO",
     .summary = "Leaves debugging off, as it always is."},
    {.name = "script|exists", .arity = AtLeast(3), .flags = kNoScript, .run = Exists, .syntax = "sha1...",
     .summary = "Says which scripts the server has."},
    {.name = "script|flush", .arity = AtLeast(2), .flags = kScriptActs, .replay = Replay::kAlways, .run = ScriptFlush, .syntax = "[ASYNC | SYNC]",
     .summary = "Forgets every script."},
    {.name = "script|kill", .arity = Exactly(2), .flags = kScriptActs | kAllowBusy, .run = ScriptKill,
     .summary = "Stops the running scripts that have written nothing."},
    {.name = "script|load", .arity = Exactly(3), .flags = kNoScript | kStale, .replay = Replay::kAlways, .run = ScriptLoad, .syntax = "script",
     .summary = "Keeps a script for EVALSHA."},
};
// clang-format on

}  // namespace

CommandFamily ScriptingCommands() { return {"scripting", kScriptingCategory, kScriptingCommands}; }

}  // namespace scoria
