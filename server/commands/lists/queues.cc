// The commands that work at the ends of a list.
#include "server/commands/common/blocking.h"
#include "server/commands/common/collections.h"
#include "server/commands/common/pops.h"
#include "storage/types/list.h"

namespace scoria {
namespace {

constexpr End kLeft = End::kFront;
constexpr End kRight = End::kBack;
constexpr EndWords kEndWords = {"LEFT", "RIGHT"};

void PushOnto(List& list, End end, Request elements) {
  list.Push(end, elements);
  list.key().Notify(kListEvent, end == kLeft ? "lpush" : "rpush");
}

void DropFrom(List& list, End end, uint64_t count) {
  list.Erase(list.all().Take(end, count));
  NotifyRemoval(list.key(), kListEvent, end == kLeft ? "lpop" : "rpop");
}

// Replies with up to `count` elements, and no header.
void PopInto(Reply& reply, List& list, End end, uint64_t count) {
  list.ForEach(list.all().Take(end, count), end, [&](std::string_view element) { reply.Bulk(element); });
  DropFrom(list, end, count);
}

void PopIntoArray(Reply& reply, List& list, End end, uint64_t count) {
  reply.Array(std::min(count, list.size()));
  if (count > 0) PopInto(reply, list, end, count);
}

template <End kEnd>
void Push(Call& call) {
  List list(call.Write(call.args.Next()));
  PushOnto(list, kEnd, call.args.Rest());
  call.reply.Integer(list.size());
}

template <End kEnd>
void PushIfExists(Call& call) {
  List list(call.Write(call.args.Next()));
  if (list.size() > 0) PushOnto(list, kEnd, call.args.Rest());
  call.reply.Integer(list.size());
}

template <End kEnd>
void Pop(Call& call) {
  if (call.args.size() > 2) throw ArityError(call.command.name);
  const auto name = call.args.Next();
  const bool has_count = !call.args.empty();
  const uint64_t count = has_count ? ToNonNegative(call.args.Next()) : 1;
  List list(call.Write(name));
  if (list.size() == 0) return has_count ? call.reply.NullArray() : call.reply.Null();
  has_count ? PopIntoArray(call.reply, list, kEnd, count) : PopInto(call.reply, list, kEnd, 1);
}

void PopFromFirst(Call& call, const PopRequest& request, decltype(PopInto) pop) {
  std::optional<Key> key = KeyToPop(call, request, ValueType::kList);
  if (!key) return;
  List list(std::move(*key));
  call.reply.Array(2);
  call.reply.Bulk(list.key().name());
  pop(call.reply, list, request.end, request.count);
}

template <End kEnd>
void BlockingPop(Call& call) {
  PopFromFirst(call, ParseBlockingPop(call, kEnd), PopInto);
}

void MultiPop(Call& call) { PopFromFirst(call, ParseMultiPop(call, kEndWords), PopIntoArray); }

// What is left of the arguments is the timeout, if the command blocks.
void MoveElement(Call& call, Request names, End from, End to) {
  const bool blocks = !call.args.empty();
  const int64_t deadline_ms = blocks ? DeadlineAfterSeconds(call, call.args.Next()) : kNoDeadline;
  List source(call.Write(names[0]));
  if (source.size() == 0) {
    if (blocks && call.Block({.keys = names.first(1), .type = ValueType::kList, .deadline_ms = deadline_ms})) return;
    return call.reply.Null();
  }
  std::optional<List> other;
  List& destination = names[1] == names[0] ? source : other.emplace(call.Write(names[1]));
  std::string element;
  source.ForEach(source.all().Take(from, 1), from, [&](std::string_view found) { element = found; });
  call.reply.Bulk(element);
  // Pushing comes first, so that a list of one can be rotated without losing its key and its deadline.
  PushOnto(destination, to, std::array<std::string_view, 1>{element});
  DropFrom(source, from, 1);
}

void LMove(Call& call) {
  const Request names = call.args.Take(2);
  const End from = ParseEnd(call.args, kEndWords);
  MoveElement(call, names, from, ParseEnd(call.args, kEndWords));
}

void RPopLPush(Call& call) { MoveElement(call, call.args.Take(2), kRight, kLeft); }

constexpr std::array<KeySpec, 2> kMoveKeys = {KeyAt(1, kPops), KeyAt(2, kInserts)};

// clang-format off
constexpr Command kCommands[] = {
    {.name = "blmove", .arity = Exactly(6), .flags = kWrite | kGrows | kBlocking, .keys = kMoveKeys, .run = LMove,
     .syntax = "source destination <LEFT | RIGHT> <LEFT | RIGHT> timeout",
     .summary = "Moves an element between lists, waiting for one if need be."},
    {.name = "blmpop", .arity = AtLeast(5), .flags = kWrite | kBlocking, .keys = {CountedKeys(2, kPops)},
     .run = MultiPop, .syntax = "timeout numkeys key... <LEFT | RIGHT> [COUNT count]",
     .summary = "Pops from the first list that has elements, waiting for one if need be."},
    {.name = "blpop", .arity = AtLeast(3), .flags = kWrite | kBlocking, .keys = {KeysFrom(1, kPops, -2)},
     .run = BlockingPop<kLeft>, .syntax = "key... timeout",
     .summary = "Pops the first element of a list, waiting for one if need be."},
    {.name = "brpop", .arity = AtLeast(3), .flags = kWrite | kBlocking, .keys = {KeysFrom(1, kPops, -2)},
     .run = BlockingPop<kRight>, .syntax = "key... timeout",
     .summary = "Pops the last element of a list, waiting for one if need be."},
    {.name = "brpoplpush", .arity = Exactly(4), .flags = kWrite | kGrows | kBlocking, .keys = kMoveKeys,
     .run = RPopLPush, .syntax = "source destination timeout", .summary = "The old form of BLMOVE RIGHT LEFT."},
    {.name = "lmove", .arity = Exactly(5), .flags = kWrite | kGrows, .keys = kMoveKeys, .run = LMove,
     .syntax = "source destination <LEFT | RIGHT> <LEFT | RIGHT>", .summary = "Moves an element between lists."},
    {.name = "lmpop", .arity = AtLeast(4), .flags = kWrite, .keys = {CountedKeys(1, kPops)}, .run = MultiPop,
     .syntax = "numkeys key... <LEFT | RIGHT> [COUNT count]", .summary = "Pops from the first list that has elements."},
    {.name = "lpop", .arity = AtLeast(2), .flags = kWrite | kFast, .keys = {KeyAt(1, kPops)}, .run = Pop<kLeft>,
     .syntax = "key [count]", .summary = "Removes and returns the first elements."},
    {.name = "lpush", .arity = AtLeast(3), .flags = kWrite | kGrows | kFast, .keys = {KeyAt(1, kInserts)},
     .run = Push<kLeft>, .syntax = "key element...", .summary = "Adds elements at the front."},
    {.name = "lpushx", .arity = AtLeast(3), .flags = kWrite | kGrows | kFast, .keys = {KeyAt(1, kInserts)},
     .run = PushIfExists<kLeft>, .syntax = "key element...", .summary = "Adds elements at the front, if the list exists."},
    {.name = "rpop", .arity = AtLeast(2), .flags = kWrite | kFast, .keys = {KeyAt(1, kPops)}, .run = Pop<kRight>,
     .syntax = "key [count]", .summary = "Removes and returns the last elements."},
    {.name = "rpoplpush", .arity = Exactly(3), .flags = kWrite | kGrows, .keys = kMoveKeys, .run = RPopLPush,
     .syntax = "source destination", .summary = "The old form of LMOVE RIGHT LEFT."},
    {.name = "rpush", .arity = AtLeast(3), .flags = kWrite | kGrows | kFast, .keys = {KeyAt(1, kInserts)},
     .run = Push<kRight>, .syntax = "key element...", .summary = "Adds elements at the back."},
    {.name = "rpushx", .arity = AtLeast(3), .flags = kWrite | kGrows | kFast, .keys = {KeyAt(1, kInserts)},
     .run = PushIfExists<kRight>, .syntax = "key element...", .summary = "Adds elements at the back, if the list exists."},
};
// clang-format on

}  // namespace

CommandFamily ListQueueCommands() { return {"list", kListCategory, kCommands}; }

}  // namespace scoria
