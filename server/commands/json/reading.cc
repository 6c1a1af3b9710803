// The JSON commands that read values of any kind, and objects.
#include <set>

#include "server/commands/json/common.h"
#include "server/commands/json/replies.h"
#include "storage/types/json/select.h"

namespace scoria::json {
namespace {

struct GetOptions {
  Layout layout;
  Expansion expansion = Expansion::kNone;
  absl::InlinedVector<std::string_view, 1> paths;
};

// [INDENT indent] [NEWLINE newline] [SPACE space] [FORMAT format] [path...], in any order
GetOptions ParseGetOptions(Call& call) {
  GetOptions options;
  const auto next_value = [&] { return call.args.empty() ? throw ArityError(call.command.name) : call.args.Next(); };
  while (!call.args.empty()) {
    if (call.args.Accept("INDENT")) {
      options.layout.indent = next_value();
    } else if (call.args.Accept("NEWLINE")) {
      options.layout.newline = next_value();
    } else if (call.args.Accept("SPACE")) {
      options.layout.space = next_value();
    } else if (call.args.Accept("FORMAT")) {
      if (options.paths.empty()) RequireResp3ForFormat(call.reply);  // After a path, RedisJSON ignores it instead.
      const Expansion expansion = ParseExpansion(next_value(), "STRING");
      if (call.reply.resp3()) options.expansion = expansion;
    } else if (!call.args.Accept("NOESCAPE")) {
      options.paths.push_back(call.args.Next());
    }
  }
  if (options.paths.empty()) options.paths.push_back(kLegacyRoot);
  return options;
}

void AddMatches(Composition& out, const Nodes& matches, bool is_legacy) {
  if (!is_legacy) return out.AddArrayOf(matches);
  if (matches.empty()) throw NoPathError();
  out.Add(matches.front());
}

// Several paths give an object with a member for each. They count as legacy paths only if all are.
void ReplyWithText(Call& call, Target& target, const GetOptions& options) {
  const bool is_legacy = std::ranges::all_of(options.paths, Path::IsLegacy);
  Composition out(target.document.root().text());
  std::pmr::set<std::string> names(&target.meter);
  if (options.paths.size() == 1) {
    AddMatches(out, target.Find(options.paths.front()), is_legacy);
  } else {
    for (const std::string_view path : options.paths) {
      const auto [name, is_new] = names.insert(Quoted(path) + ':');
      if (!is_new) continue;
      out.Add(names.size() == 1 ? "{" : ",");
      out.Add(*name);
      AddMatches(out, target.Find(path), is_legacy);
    }
    out.Add("}");
  }
  out.Send(call.reply, options.layout);
}

void JsonGet(Call& call) {
  const auto name = call.args.Next();
  const GetOptions options = ParseGetOptions(call);
  Target target(call.Read(name));
  if (!target.exists()) return call.reply.Null();
  if (options.expansion == Expansion::kNone) return ReplyWithText(call, target, options);
  call.reply.Array(options.paths.size());
  for (const std::string_view path : options.paths) {
    const Nodes matches = target.Find(path);
    call.reply.Array(matches.size());
    for (const Node& match : matches) ReplyWithValue(call.reply, match, options.expansion, options.layout);
  }
}

void JsonMultiGet(Call& call) {
  const Request names = call.args.Take(call.args.size() - 1);
  const bool is_legacy = Path::IsLegacy(call.args.Peek());
  Meter meter(call.txn);
  const Path path = ParsePath(meter, call.args.Next());
  call.reply.Array(names.size());
  for (const std::string_view name : names) {
    const Key key = call.Read(name);
    if (key.metadata().type != ValueType::kJson) {
      call.reply.Null();
      continue;
    }
    Text text(meter, key.metadata());
    const Nodes matches = Select(Node(text), path);
    if (is_legacy && matches.empty()) {
      call.reply.Null();
      continue;
    }
    Composition out(text);
    AddMatches(out, matches, is_legacy);
    out.Send(call.reply);
  }
}

void ReplyForAnyKind(Call& call, std::string_view path, const Nodes& matches,
                     absl::FunctionRef<void(const Node&)> reply_for) {
  if (Path::IsLegacy(path)) return matches.empty() ? throw NoPathError() : reply_for(matches.front());
  call.reply.Array(matches.size());
  for (const Node& match : matches) reply_for(match);
}

std::string_view TypeOf(const Node& node) {
  constexpr std::array kNames = {"null", "boolean", "number", "string", "array", "object"};
  const bool is_integer = node.kind() == Kind::kNumber && !std::holds_alternative<double>(node.AsNumber());
  return is_integer ? "integer" : kNames[static_cast<size_t>(node.kind())];
}

void JsonType(Call& call) {
  Target target(call.Read(call.args.Next()));
  const auto path = NextPathOrRoot(call);
  if (call.reply.resp3()) call.reply.Array(1);
  if (!target.exists()) return call.reply.Null();
  const Nodes matches = target.Find(path);
  if (matches.empty() && Path::IsLegacy(path)) return call.reply.Null();
  ReplyForAnyKind(call, path, matches, [&](const Node& match) { call.reply.Bulk(TypeOf(match)); });
}

void JsonResp(Call& call) {
  Target target(call.Read(call.args.Next()));
  const auto path = NextPathOrRoot(call);
  if (!target.exists()) return call.reply.Null();
  ReplyForAnyKind(call, path, target.Find(path), [&](const Node& match) { ReplyWithBrackets(call.reply, match); });
}

// One command, as in RedisJSON, whose ACL rules name no subcommands.
void JsonDebug(Call& call) {
  if (call.args.Accept("HELP")) {
    return call.reply.BulkArray(std::array{"MEMORY <key> [path] - gives the bytes that values take as JSON",
                                           "HELP                - lists the subcommands"});
  }
  if (!call.args.Accept("MEMORY")) throw Error("unknown subcommand - try `JSON.DEBUG HELP`");
  if (call.args.empty()) throw ArityError(call.command.name);
  Target target(call.Read(call.args.Next()));
  const auto path = NextPathOrRoot(call);
  if (!target.exists()) return Path::IsLegacy(path) ? call.reply.Integer(0) : call.reply.Array(0);
  ReplyForAnyKind(call, path, target.Find(path), [&](const Node& match) { call.reply.Integer(match.span().size()); });
}

void ReplyForObjects(Call& call, const CommandError& no_document, const CommandError& wrong_kind,
                     absl::FunctionRef<void(const Node&)> reply_for) {
  Target target(call.Read(call.args.Next()));
  const auto path = NextPathOrRoot(call);
  if (!target.exists()) return Path::IsLegacy(path) ? call.reply.Null() : throw no_document;
  const Nodes matches = target.Find(path);
  if (matches.empty() && Path::IsLegacy(path)) return call.reply.Null();
  ReplyForEach(call, path, matches, Kind::kObject, wrong_kind, reply_for);
}

void ObjectKeys(Call& call) {
  ReplyForObjects(call, NoDocumentError(), NoPathOrError("not an object"), [&](const Node& object) {
    call.reply.Array(object.size());
    for (auto member = object.Child(0); member; member = member->Next()) call.reply.Bulk(member->UnquotedName());
  });
}

void ObjectLength(Call& call) {
  ReplyForObjects(call, NoPathOrError("not an object"), WrongKindError("object"),
                  [&](const Node& object) { call.reply.Integer(object.size()); });
}

// clang-format off
constexpr Command kReadingCommands[] = {
    {.name = "json.debug", .arity = AtLeast(2), .flags = kReadOnly, .keys = {KeyAt(2, kRO)}, .run = JsonDebug,
     .syntax = "<MEMORY key [path] | HELP>", .summary = "Gives the bytes that values take as JSON."},
    {.name = "json.get", .arity = AtLeast(2), .flags = kReadOnly, .keys = kReadsDocument, .run = JsonGet,
     .syntax = "key [INDENT indent] [NEWLINE newline] [SPACE space] [FORMAT <STRING | EXPAND1 | EXPAND>] [path...]",
     .summary = "Gives the values at paths, as JSON."},
    {.name = "json.mget", .arity = AtLeast(3), .flags = kReadOnly, .keys = {KeysFrom(1, kReads, -2)},
     .run = JsonMultiGet, .syntax = "key... path", .summary = "Gives the values at one path in several documents."},
    {.name = "json.objkeys", .arity = AtLeast(2), .flags = kReadOnly, .keys = kReadsDocument, .run = ObjectKeys,
     .syntax = "key [path]", .summary = "Lists the names in objects."},
    {.name = "json.objlen", .arity = AtLeast(2), .flags = kReadOnly, .keys = {KeyAt(1, kRO)}, .run = ObjectLength,
     .syntax = "key [path]", .summary = "Counts the members of objects."},
    {.name = "json.resp", .arity = AtLeast(2), .flags = kReadOnly, .keys = kReadsDocument, .run = JsonResp,
     .syntax = "key [path]", .summary = "Gives values as nested arrays."},
    {.name = "json.type", .arity = AtLeast(2), .flags = kReadOnly, .keys = {KeyAt(1, kRO)}, .run = JsonType,
     .syntax = "key [path]", .summary = "Gives the types of values."},
};
// clang-format on

}  // namespace
}  // namespace scoria::json

namespace scoria {

CommandFamily JsonReadingCommands() { return {"json", kJsonCategory, json::kReadingCommands}; }

}  // namespace scoria
