// The commands that push onto a list and pop from it.
#include "server/commands/lists/ends.h"

namespace scoria {
namespace {

// Replies with up to `count` elements, and no header.
void PopInto(Reply& reply, List& list, End end, uint64_t count) {
  list.ForEach(list.all().Take(end, count), end, [&](std::string_view element) { reply.Bulk(element); });
  DescribePop(list, end, std::min(count, list.size()));
  list.Erase(list.all().Take(end, count));
  NotifyPop(list, end);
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

// clang-format off
constexpr Command kListQueueCommands[] = {
    {.name = "blmpop", .arity = AtLeast(5), .flags = kWrite | kBlocking | kRewritten, .keys = {CountedKeys(2, kPops)},
     .run = MultiPop, .syntax = "timeout numkeys key... <LEFT | RIGHT> [COUNT count]",
     .summary = "Pops from the first list that has elements, waiting for one if need be."},
    {.name = "blpop", .arity = AtLeast(3), .flags = kWrite | kBlocking | kRewritten, .keys = {KeysFrom(1, kPops, -2)},
     .run = BlockingPop<kLeft>, .syntax = "key... timeout",
     .summary = "Pops the first element of a list, waiting for one if need be."},
    {.name = "brpop", .arity = AtLeast(3), .flags = kWrite | kBlocking | kRewritten, .keys = {KeysFrom(1, kPops, -2)},
     .run = BlockingPop<kRight>, .syntax = "key... timeout",
     .summary = "Pops the last element of a list, waiting for one if need be."},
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
    {.name = "rpush", .arity = AtLeast(3), .flags = kWrite | kGrows | kFast, .keys = {KeyAt(1, kInserts)},
     .run = Push<kRight>, .syntax = "key element...", .summary = "Adds elements at the back."},
    {.name = "rpushx", .arity = AtLeast(3), .flags = kWrite | kGrows | kFast, .keys = {KeyAt(1, kInserts)},
     .run = PushIfExists<kRight>, .syntax = "key element...", .summary = "Adds elements at the back, if the list exists."},
};
// clang-format on

}  // namespace

CommandFamily ListQueueCommands() { return {"list", kListCategory, kListQueueCommands}; }

}  // namespace scoria
