// The JSON commands that set, merge and delete values of any kind.
#include "server/commands/json/common.h"
#include "storage/types/json/edits.h"
#include "storage/types/json/select.h"

namespace scoria::json {
namespace {

enum class SetIf { kAlways, kMissing, kPresent };

struct SetOptions {
  SetIf condition = SetIf::kAlways;
  std::optional<FloatFormat> array_floats;
};

FloatFormat ParseFloatFormat(Arguments& args) {
  if (args.Accept("BF16")) return kBrainFloat16;
  if (args.Accept("FP16")) return kFloat16;
  if (args.Accept("FP32")) return kFloat32;
  if (args.Accept("FP64")) return kFloat64;
  throw Error("invalid FPHA type");
}

bool AcceptWithValue(Call& call, std::string_view token) {
  if (!call.args.Accept(token)) return false;
  return call.args.empty() ? throw ArityError(call.command.name) : true;
}

// FORMAT <JSON | STRING>, which mean the same
void SkipInputFormat(Call& call) {
  if (!AcceptWithValue(call, "FORMAT")) throw SyntaxError();
  const auto format = call.args.Next();
  if (format != "JSON" && format != "STRING") throw Error("wrong format: only JSON is supported");
}

// [NX | XX] [FPHA <BF16 | FP16 | FP32 | FP64>] [FORMAT format]
SetOptions ParseSetOptions(Call& call) {
  SetOptions options;
  while (!call.args.empty()) {
    const bool is_unconditional = options.condition == SetIf::kAlways;
    if (is_unconditional && call.args.Accept("NX")) options.condition = SetIf::kMissing;
    else if (is_unconditional && call.args.Accept("XX")) options.condition = SetIf::kPresent;
    else if (AcceptWithValue(call, "FPHA")) options.array_floats = ParseFloatFormat(call.args);
    else SkipInputFormat(call);
  }
  return options;
}

// What a path leads to, for a command that may create it.
struct Destination {
  Destination(Document& document, const Path& path, Meter& meter)
      : document(document), path(path), matches(document.exists() ? Select(document.root(), path) : Nodes(&meter)) {}

  // Throws unless the path is one that could be created: the root of a new key, or one member of an object.
  void RequireCreatable() const {
    if (path.is_root()) return;
    if (!document.exists()) throw Error("new objects must be created at the root");
    if (!path.is_definite()) throw CommandError("Err wrong static path");
    if (matches.empty() && std::holds_alternative<Indexes>(path.steps.back())) throw Error("array index out of range");
  }

  // The object that would get a new member, if there is one.
  std::optional<Node> FindParent() const {
    const auto is_named = [&] { return !path.is_root() && std::holds_alternative<Names>(path.steps.back()); };
    if (!document.exists() || !path.is_definite() || !is_named()) return std::nullopt;
    const Nodes parents = SelectParents(document.root(), path);
    return !parents.empty() && parents.front().kind() == Kind::kObject ? std::optional(parents.front()) : std::nullopt;
  }

  // These two return false if they have changed nothing. A value is not put where it would be too deep.
  bool Create(const Parsed& value) {
    if (path.is_root()) return Overwrite(value);
    const std::optional<Node> parent = FindParent();
    if (!parent || !value.FitsAt(parent->depth() + 1)) return false;
    AddMember(*parent, std::get<Names>(path.steps.back()).quoted.front(), value.text);
    document.Save();
    return true;
  }

  bool Overwrite(const Parsed& value) {
    if (path.is_root()) {
      document.Assign(value.text);
      return true;
    }
    return EditWhereItFits(Outermost(std::move(matches)), value,
                           [&](const Node& match) { Replace(match, value.text); });
  }

  bool EditWhereItFits(Nodes nodes, const Parsed& value, absl::FunctionRef<void(const Node&)> edit) {
    std::erase_if(nodes, [&](const Node& node) { return !value.FitsAt(node.depth()); });
    if (nodes.empty()) return false;
    for (const Node& node : nodes) edit(node);
    document.Save();
    return true;
  }

  Document& document;
  const Path& path;
  Nodes matches;
};

void ReplyWhetherWritten(Call& call, Target& target, bool written) {
  if (!written) return call.reply.Null();
  target.document.key().Notify(kModuleEvent, call.command.name);
  call.reply.Ok();
}

void JsonSet(Call& call) {
  const Request words = call.args.Take(3);
  const SetOptions options = ParseSetOptions(call);
  Target target(call.Write(words[0]));
  const Parsed value = ParseValue(target.meter, words[2], options.array_floats);
  const Path path = ParsePath(target.meter, words[1]);
  Destination destination(target.document, path, target.meter);
  const bool is_there = !destination.matches.empty();
  if (is_there && options.condition != SetIf::kMissing) {
    return ReplyWhetherWritten(call, target, destination.Overwrite(value));
  }
  if (options.condition == SetIf::kPresent) return call.reply.Null();
  destination.RequireCreatable();
  ReplyWhetherWritten(call, target, !is_there && destination.Create(value));
}

// Each path is judged by the documents as they were before the command. One that led nowhere then is passed over, and
// so is one that an earlier value has cut off.
void JsonMultiSet(Call& call) {
  if (call.args.size() % 3 != 0) throw ArityError(call.command.name);
  const size_t count = call.args.size() / 3;
  std::vector<Request> triplets;
  while (!call.args.empty()) {
    const Request words = call.args.Take(3);
    Target target(call.Write(words[0]));
    target.meter.ShareFreeSteps(count);
    const Path path = ParsePath(target.meter, words[1]);
    const Destination destination(target.document, path, target.meter);
    if (destination.matches.empty()) destination.RequireCreatable();
    if (path.is_root() || !destination.matches.empty() || destination.FindParent()) triplets.push_back(words);
    else ParseValue(target.meter, words[2]);
  }
  for (const Request words : triplets) {
    Target target(call.Write(words[0]));
    target.meter.ShareFreeSteps(count);
    const Parsed value = ParseValue(target.meter, words[2]);
    const Path path = ParsePath(target.meter, words[1]);
    Destination destination(target.document, path, target.meter);
    if (destination.matches.empty() ? destination.Create(value) : destination.Overwrite(value)) {
      target.document.key().Notify(kModuleEvent, call.command.name);
    }
  }
  call.reply.Ok();
}

void JsonMerge(Call& call) {
  const Request words = call.args.Take(3);
  while (!call.args.empty()) SkipInputFormat(call);
  Target target(call.Write(words[0]));
  const Parsed value = ParseValue(target.meter, words[2]);
  const Path path = ParsePath(target.meter, words[1]);
  Destination destination(target.document, path, target.meter);
  if (destination.matches.empty()) {
    destination.RequireCreatable();
    return ReplyWhetherWritten(call, target, destination.Create(value));
  }
  Text patch(target.meter, value.text);
  std::ranges::sort(destination.matches, std::greater(), &Node::begin);
  ReplyWhetherWritten(call, target,
                      destination.EditWhereItFits(std::move(destination.matches), value,
                                                  [&](const Node& match) { Merge(match, Node(patch)); }));
}

// A document that is left with nothing in its root is deleted.
void JsonDelete(Call& call) {
  Target target(call.Write(call.args.Next()));
  if (!target.exists()) return call.reply.Integer(0);
  const Nodes matches = Outermost(target.Find(NextPathOrRoot(call)));
  call.reply.Integer(matches.size());
  if (matches.empty()) return;
  const bool is_root = matches.front().depth() == 0;
  if (!is_root) Remove(matches);
  is_root || target.document.root().empty() ? target.document.key().Delete() : target.document.Save();
  target.document.key().Notify(kModuleEvent, "json.del");
}

// What JSON.CLEAR makes of a value, or nothing if it leaves that alone.
std::string_view Cleared(const Node& node) {
  if (node.kind() == Kind::kNumber) return AsDouble(node.AsNumber()) == 0 ? "" : "0";
  if (!node.is_container() || node.empty()) return "";
  return node.kind() == Kind::kArray ? "[]" : "{}";
}

void JsonClear(Call& call) {
  if (call.args.size() > 2) throw ArityError(call.command.name);
  Target target(call.Write(call.args.Next()));
  Nodes matches = Outermost(target.Find(NextPathOrRoot(call)));
  std::erase_if(matches, [](const Node& match) { return Cleared(match).empty(); });
  for (const Node& match : matches) Replace(match, Cleared(match));
  if (!matches.empty()) target.Save(call);
  call.reply.Integer(matches.size());
}

constexpr std::array<KeySpec, 2> kDeletesFrom = {KeyAt(1, kDeletes)};

// clang-format off
constexpr Command kDocumentCommands[] = {
    {.name = "json.clear", .arity = AtLeast(2), .flags = kWrite, .keys = kDeletesFrom, .run = JsonClear,
     .syntax = "key [path]", .summary = "Empties arrays and objects, and sets numbers to zero."},
    {.name = "json.del", .arity = AtLeast(2), .flags = kWrite, .keys = kDeletesFrom, .run = JsonDelete,
     .syntax = "key [path]", .summary = "Deletes values, and counts them."},
    {.name = "json.forget", .arity = AtLeast(2), .flags = kWrite, .keys = kDeletesFrom, .run = JsonDelete,
     .syntax = "key [path]", .summary = "The same as JSON.DEL."},
    {.name = "json.merge", .arity = AtLeast(4), .flags = kWrite | kGrows, .keys = kUpdatesDocument, .run = JsonMerge,
     .syntax = "key path json", .summary = "Applies a merge patch (RFC 7396) to values."},
    {.name = "json.mset", .arity = AtLeast(4), .flags = kWrite | kGrows, .keys = {KeysFrom(1, kUpdates, -1, 3)},
     .run = JsonMultiSet, .syntax = "<key path json ...>", .summary = "Sets values in several documents at once."},
    {.name = "json.set", .arity = AtLeast(4), .flags = kWrite | kGrows, .keys = kUpdatesDocument, .run = JsonSet,
     .syntax = "key path json [NX | XX] [FPHA <BF16 | FP16 | FP32 | FP64>]",
     .summary = "Creates a JSON document, or sets values in it."},
};
// clang-format on

}  // namespace
}  // namespace scoria::json

namespace scoria {

CommandFamily JsonDocumentCommands() { return {"json", kJsonCategory, json::kDocumentCommands}; }

}  // namespace scoria
