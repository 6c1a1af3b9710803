#include "server/scripting/functions.h"

#include "base/glob.h"
#include "encoding/bytes.h"
#include "encoding/rdb/payload.h"
#include "server/commands/common/script_arguments.h"
#include "server/commands/subsystems.h"
#include "server/exec/running_scripts.h"
#include "server/scripting/shebang.h"

namespace scoria {
namespace {

Functions::Libraries Open(Call& call) { return call.subsystems().functions.Open(call.txn); }

Functions::Libraries OpenToChange(Call& call) {
  call.txn.RequireGate();
  return Open(call);
}

void FCall(Call& call) {
  const std::string name = Lowercase(call.args.Next());
  const std::shared_ptr<Library> library = call.subsystems().functions.LockLibraryOf(call.txn, name);
  if (!library) throw Error("Function not found");
  const Request keys = TakeScriptKeys(call.args, "Bad number of keys provided");
  library->Run(call, library->functions().at(name), keys, call.args.Rest());
}

// Returns the library's name.
std::string AddLibrary(Call& call, Functions::Libraries& libraries, std::string_view source, bool may_replace) {
  const auto standing = call.origin == Origin::kReplay ? Library::Standing::kAccepted : Library::Standing::kNew;
  std::string name = Library::NameOf(source, standing);
  if (!may_replace && libraries.contains(name)) throw Error("Library '{}' already exists", name);
  libraries[name] = std::make_shared<Library>(source, call.txn.limits().memory.one_script(), standing);
  size_t bytes = 0;
  for (const auto& [other_name, library] : libraries) bytes += library->bytes();
  if (const size_t limit = call.txn.limits().memory.one_script(); bytes > limit) {
    throw Error("loaded libraries would take more than the {} bytes that maxmemory allows them", limit);
  }
  return name;
}

void FunctionLoad(Call& call) {
  bool may_replace = false;
  while (call.args.size() > 1) {
    if (!(may_replace = call.args.Accept("REPLACE")))
      throw Error("Unknown option given: {}", Excerpt(call.args.Next(), 1024));
  }
  Functions::Libraries libraries = OpenToChange(call);
  call.reply.Bulk(AddLibrary(call, libraries, call.args.Next(), may_replace));
  call.subsystems().functions.Replace(call.txn, std::move(libraries));
}

void FunctionDelete(Call& call) {
  Functions::Libraries libraries = OpenToChange(call);
  if (libraries.erase(std::string(call.args.Next())) == 0) throw Error("Library not found");
  call.subsystems().functions.Replace(call.txn, std::move(libraries));
  call.reply.Ok();
}

void FunctionFlush(Call& call) {
  if (call.args.size() > 1) throw SubcommandSyntaxError(call.request);
  if (!call.args.empty() && !call.args.Accept("ASYNC") && !call.args.Accept("SYNC")) {
    throw Error("FUNCTION FLUSH only supports SYNC|ASYNC option");
  }
  call.subsystems().functions.Replace(call.txn, {});
  call.reply.Ok();
}

void DescribeLibrary(Reply& reply, const Library& library, bool with_source) {
  reply.Map(3 + with_source);
  reply.Field("library_name", library.name());
  reply.Field("engine", "LUA");
  reply.Bulk("functions");
  reply.Array(library.functions().size());
  for (const auto& [name, function] : library.functions()) {
    reply.Map(3);
    reply.Field("name", function.name);
    reply.Bulk("description");
    reply.BulkOrNull(function.description);
    reply.Bulk("flags");
    const std::vector<std::string_view> flags = NamesOfScriptFlags(function.flags);
    reply.Set(flags.size());
    for (const auto flag : flags) reply.Status(flag);
  }
  if (with_source) reply.Field("library_code", library.source());
}

void FunctionList(Call& call) {
  bool with_source = false;
  std::optional<std::string> pattern;
  while (!call.args.empty()) {
    if (!with_source && call.args.Accept("WITHCODE")) with_source = true;
    else if (pattern || !call.args.Accept("LIBRARYNAME")) throw Error("Unknown argument {}", Excerpt(call.args.Next()));
    else if (call.args.empty()) throw Error("library name argument was not given");
    else pattern = Lowercase(call.args.Next());
  }
  Functions::Libraries libraries = Open(call);
  std::erase_if(libraries,
                [&](const auto& entry) { return pattern && !GlobMatches(*pattern, Lowercase(entry.first)); });
  call.reply.Array(libraries.size());
  for (const auto& [name, library] : libraries) DescribeLibrary(call.reply, *library, with_source);
}

std::string PayloadOf(const Functions::Libraries& libraries) {
  std::vector<std::string_view> sources;
  for (const auto& [name, library] : libraries) sources.push_back(library->source());
  return rdb::EncodeFunctionPayload(sources);
}

void FunctionDump(Call& call) { call.reply.Bulk(PayloadOf(Open(call))); }

void FunctionRestore(Call& call) try {
  if (call.args.size() > 2) throw SubcommandSyntaxError(call.request);
  const auto payload = call.args.Next();
  const bool flush = call.args.Accept("FLUSH");
  const bool may_replace = call.args.Accept("REPLACE");
  if (!call.args.empty() && !call.args.Accept("APPEND")) {
    throw Error("Wrong restore policy given, value should be either FLUSH, APPEND or REPLACE.");
  }
  Functions::Libraries libraries = OpenToChange(call);
  if (flush) libraries.clear();
  for (const std::string& source : rdb::DecodeFunctionPayload(payload, call.txn.limits().memory.script_sources())) {
    AddLibrary(call, libraries, source, may_replace);
  }
  // A replica may not read the version that the payload came in.
  if (call.txn.rewriting()) call.txn.Describe(call.session.db, "FUNCTION", "RESTORE", PayloadOf(libraries), "FLUSH");
  call.subsystems().functions.Replace(call.txn, std::move(libraries));
  call.reply.Ok();
} catch (const CorruptData& error) {
  throw Error("{}", error.what());
}

void FunctionKill(Call& call) {
  call.runtime.running_scripts.Kill(/*functions=*/true);
  call.reply.Ok();
}

void Stats(Call& call) {
  RunningScripts& scripts = call.runtime.running_scripts;
  const auto running = scripts.RunningFunction();
  if (!running && !scripts.busy()) Open(call);  // Otherwise a lock may be a long time coming.
  Reply& reply = call.reply;
  reply.Map(2);
  reply.Bulk("running_script");
  if (running) {
    reply.Map(3);
    reply.Field("name", running->name);
    reply.Bulk("command");
    reply.BulkArray(running->request.view());
    reply.Field("duration_ms", running->duration_ms);
  } else {
    reply.Null();
  }
  reply.Bulk("engines");
  reply.Map(1);
  reply.Bulk("LUA");
  reply.Map(2);
  const Functions::Totals totals = call.subsystems().functions.totals();
  reply.Field("libraries_count", totals.libraries);
  reply.Field("functions_count", totals.functions);
}

constexpr uint32_t kCalls = kNoScript | kStale | kSkipMonitor;
constexpr uint32_t kChanges = kNoScript | kWrite;

// clang-format off
constexpr Command kFunctionCommands[] = {
    {.name = "fcall", .arity = AtLeast(3), .flags = kCalls | kScripted, .keys = {CountedKeys(2, kUpdates | kAccess)},
     .run = FCall, .syntax = "function numkeys [key...] [arg...]", .summary = "Calls a function, as one transaction."},
    {.name = "fcall_ro", .arity = AtLeast(3), .flags = kCalls | kReadOnly, .keys = {CountedKeys(2, kReads)},
     .run = FCall, .syntax = "function numkeys [key...] [arg...]", .summary = "Calls a function that may not write."},
    {.name = "function|delete", .arity = Exactly(3), .flags = kChanges, .run = FunctionDelete, .syntax = "library",
     .summary = "Deletes a library."},
    {.name = "function|dump", .arity = Exactly(2), .flags = kNoScript, .run = FunctionDump,
     .summary = "Gives every library as a payload that Redis also reads."},
    {.name = "function|flush", .arity = AtLeast(2), .flags = kChanges, .run = FunctionFlush, .syntax = "[ASYNC | SYNC]",
     .summary = "Deletes every library."},
    {.name = "function|kill", .arity = Exactly(2), .flags = kNoScript | kAllowBusy | kUnrepeatable, .run = FunctionKill,
     .summary = "Stops the running function, if it has written nothing."},
    {.name = "function|list", .arity = AtLeast(2), .flags = kNoScript, .run = FunctionList,
     .syntax = "[LIBRARYNAME pattern] [WITHCODE]", .summary = "Describes the libraries."},
    {.name = "function|load", .arity = AtLeast(3), .flags = kChanges | kGrows, .run = FunctionLoad, .syntax = "[REPLACE] code",
     .summary = "Stores a library of functions, durably."},
    {.name = "function|restore", .arity = AtLeast(3), .flags = kChanges | kGrows | kRewritten, .run = FunctionRestore,
     .syntax = "payload [FLUSH | APPEND | REPLACE]", .summary = "Stores the libraries of a FUNCTION DUMP."},
    {.name = "function|stats", .arity = Exactly(2), .flags = kNoScript | kAllowBusy, .run = Stats,
     .summary = "Describes the running function, and counts the others."},
};
// clang-format on

}  // namespace

CommandFamily FunctionCommands() { return {"scripting", kScriptingCategory, kFunctionCommands}; }

}  // namespace scoria
