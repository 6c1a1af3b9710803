// The JSON commands for arrays.
#include "base/numbers.h"
#include "server/commands/json/common.h"
#include "server/commands/json/replies.h"
#include "storage/types/json/edits.h"

namespace scoria::json {
namespace {

constexpr std::string_view kNotAnArray = "not an array";

// The element that an index names, or else the nearest one. The array is not empty.
int64_t NearestIndex(int64_t index, int64_t size) {
  return std::clamp<int64_t>(index < 0 ? size + index : index, 0, size - 1);
}

// Takes the rest of the arguments as values. With no index, they go at the end.
void InsertRest(Call& call, std::string_view name, std::string_view path, std::optional<int64_t> index) {
  Target target(call.Write(name));
  const size_t count = call.args.size();
  Parsed values;
  for (const std::string_view json : call.args.Rest()) {
    const Parsed value = ParseValue(target.meter, json);
    values.text.append(values.text.empty() ? "" : ",").append(value.text);
    values.depth = std::max(values.depth, value.depth);
  }
  EditForLengths(call, target, path, Kind::kArray, kNotAnArray, [&](const Node& array) {
    const int64_t size = array.size();
    const int64_t place = index && *index < 0 ? size + *index : index.value_or(size);
    if (place < 0 || place > size) throw Error("index out of bounds");
    if (!values.FitsAt(array.depth() + 1)) throw Error("{}", TooDeep().what());
    InsertElements(array, place, values.text);
    return size + count;
  });
}

void ArrayAppend(Call& call) {
  const Request words = call.args.Take(2);
  if (call.args.empty()) throw ArityError(call.command.name);
  InsertRest(call, words[0], words[1], std::nullopt);
}

void ArrayInsert(Call& call) {
  const Request words = call.args.Take(2);
  InsertRest(call, words[0], words[1], call.args.NextInt64());
}

void ArrayTrim(Call& call) {
  const Request words = call.args.Take(2);
  const int64_t start = call.args.NextInt64();
  const int64_t stop = call.args.NextInt64();
  Target target(call.Write(words[0]));
  EditForLengths(call, target, words[1], Kind::kArray, kNotAnArray, [&](const Node& array) -> uint64_t {
    const int64_t size = array.size();
    if (size == 0) return 0;
    const int64_t first = start >= size ? size : NearestIndex(start, size);
    const int64_t end = std::max(NearestIndex(stop, size) + 1, first);
    RemoveElements(array, end, size - end);
    RemoveElements(array, 0, first);
    return end - first;
  });
}

void ArrayPop(Call& call) {
  const auto name = call.args.Next();
  Expansion expansion = Expansion::kNone;
  if (call.args.Accept("FORMAT", 1)) {
    expansion = ParseExpansion(call.args.Next(), "STRINGS");
    RequireResp3ForFormat(call.reply);
  }
  const auto path = NextPathOrRoot(call);
  const int64_t index = call.args.empty() ? -1 : ParseInt64(call.args.Next()).value_or(-1);
  const bool is_legacy = Path::IsLegacy(path);
  if (is_legacy && expansion != Expansion::kNone)
    throw CommandError("Legacy paths are supported only with FORMAT STRINGS");

  Target target(call.Write(name));
  bool changed = false;
  const Edits<std::pmr::string> popped(target, path, Kind::kArray, [&](const Node& array) {
    if (array.empty()) return std::pmr::string();
    const int64_t place = NearestIndex(index, array.size());
    std::pmr::string element = array.Child(place).value().Json();
    RemoveElements(array, place, 1);
    changed = true;
    return element;
  });
  if (changed || (is_legacy && popped.any())) target.Save(call);
  const auto reply_with = [&](const std::pmr::string& element) {
    if (element.empty()) return call.reply.Null();
    Text text(target.meter, element);
    ReplyWithValue(call.reply, Node(text), expansion);
  };
  is_legacy ? reply_with(popped.Last(kNotAnArray)) : popped.ReplyWithAll(call.reply, reply_with);
}

void ArrayLength(Call& call) {
  Target target(call.Read(call.args.Next()));
  const auto path = NextPathOrRoot(call);
  if (!target.exists() && Path::IsLegacy(path)) return call.reply.Null();
  ReplyForEach(call, path, target.Find(path), Kind::kArray, NoPathOrError(kNotAnArray),
               [&](const Node& array) { call.reply.Integer(array.size()); });
}

// `stop` is the first index that is not searched, and 0 stands for the end.
int64_t IndexOf(const Node& wanted, const Node& array, int64_t start, int64_t stop) {
  const int64_t size = array.size();
  if (size == 0) return -1;
  const int64_t end = stop > 0 ? stop : size + stop;
  int64_t index = NearestIndex(start, size);
  for (auto element = array.Child(index); element && index < end; element = element->Next(), ++index) {
    if (Equal(wanted, *element, Numbers::kByValueAndType)) return index;
  }
  return -1;
}

void ArrayIndex(Call& call) {
  const Request words = call.args.Take(3);
  const int64_t start = call.args.empty() ? 0 : call.args.NextInt64();
  const int64_t stop = call.args.empty() ? 0 : call.args.NextInt64();
  if (!call.args.empty()) throw ArityError(call.command.name);
  Target target(call.Read(words[0]));
  const Parsed value = ParseValue(target.meter, words[2]);
  if (!target.exists()) throw NoPathError();
  Text wanted(target.meter, value.text);
  ReplyForEach(call, words[1], target.Find(words[1]), Kind::kArray, WrongKindError("array"),
               [&](const Node& array) { call.reply.Integer(IndexOf(Node(wanted), array, start, stop)); });
}

constexpr std::array<KeySpec, 2> kInsertsInto = {KeyAt(1, kInserts)};

// clang-format off
constexpr Command kArrayCommands[] = {
    {.name = "json.arrappend", .arity = AtLeast(3), .flags = kWrite | kGrows, .keys = kInsertsInto, .run = ArrayAppend,
     .syntax = "key path json...", .summary = "Adds values to the ends of arrays."},
    {.name = "json.arrindex", .arity = AtLeast(4), .flags = kReadOnly, .keys = kReadsDocument, .run = ArrayIndex,
     .syntax = "key path json [start [stop]]", .summary = "Finds a value in arrays."},
    {.name = "json.arrinsert", .arity = AtLeast(5), .flags = kWrite | kGrows, .keys = kInsertsInto, .run = ArrayInsert,
     .syntax = "key path index json...", .summary = "Adds values to arrays, before an index."},
    {.name = "json.arrlen", .arity = AtLeast(2), .flags = kReadOnly, .keys = {KeyAt(1, kRO)}, .run = ArrayLength,
     .syntax = "key [path]", .summary = "Counts the elements of arrays."},
    {.name = "json.arrpop", .arity = AtLeast(2), .flags = kWrite, .keys = {KeyAt(1, kDeletes | kAccess)},
     .run = ArrayPop, .syntax = "key [FORMAT <STRINGS | EXPAND1 | EXPAND>] [path [index]]",
     .summary = "Takes an element out of arrays: the last, unless an index is given."},
    {.name = "json.arrtrim", .arity = Exactly(5), .flags = kWrite, .keys = {KeyAt(1, kDeletes)}, .run = ArrayTrim,
     .syntax = "key path start stop", .summary = "Keeps only a range of the elements of arrays."},
};
// clang-format on

}  // namespace
}  // namespace scoria::json

namespace scoria {

CommandFamily JsonArrayCommands() { return {"json", kJsonCategory, json::kArrayCommands}; }

}  // namespace scoria
