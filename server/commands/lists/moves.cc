// The commands that move elements from one list to another.
#include <algorithm>

#include "server/commands/common/blocking.h"
#include "server/commands/lists/ends.h"

namespace scoria {
namespace {

constexpr size_t kBytesPerHeldElement = 48;  // Beside its own bytes, which the reply's limit bounds.

struct Move {
  Request names;
  End from;
  End to;
  std::optional<int64_t> deadline_ms;  // Only for a command that blocks.
  uint64_t most = 1;
  bool exactly = false;
  bool one_by_one = false;
};

// [timeout], if the command blocks.
std::optional<int64_t> ParseDeadline(Call& call) {
  if (!call.command.has(kBlocking)) return std::nullopt;
  return DeadlineAfterSeconds(call, call.args.Next());
}

// source destination <LEFT | RIGHT> <LEFT | RIGHT> [timeout]
Move ParseMove(Call& call) {
  return {.names = call.args.Take(2),
          .from = ParseEnd(call.args, kEndWords),
          .to = ParseEnd(call.args, kEndWords),
          .deadline_ms = ParseDeadline(call)};
}

// <COUNT count | EXACTLY count> <OBO | BULK>
void ParseHowMany(Arguments& args, Move& move) {
  move.exactly = args.Accept("EXACTLY");
  if (args.size() != (move.exactly ? 2 : 3) || !(move.exactly || args.Accept("COUNT"))) throw SyntaxError();
  move.most = ToInt64In(args.Next(), 1, INT64_MAX, "count should be greater than 0");
  move.one_by_one = args.Accept("OBO");
  if (!move.one_by_one && !args.Accept("BULK")) throw SyntaxError();
}

bool BlockOnSource(Call& call, const Move& move) {
  return move.deadline_ms &&
         call.Block({.keys = move.names.first(1), .type = ValueType::kList, .deadline_ms = *move.deadline_ms});
}

// `elements` are in the order of their pushing.
void DescribeMove(const Move& move, List& source, List& destination, const std::vector<std::string>& elements) {
  const auto word_for = [](End end) { return end == kLeft ? kEndWords.front : kEndWords.back; };
  if (elements.size() == 1)
    return source.key().Describe("LMOVE", move.names[1], word_for(move.from), word_for(move.to));
  DescribePop(source, move.from, elements.size());
  destination.key().Describe(move.to == kLeft ? "LPUSH" : "RPUSH", elements);
  // A list that was rotated whole has gone between those two.
  const int64_t deadline_ms = source.key().metadata().deadline_ms;
  if (&source == &destination && deadline_ms != kNoDeadline) source.key().Describe("PEXPIREAT", deadline_ms);
}

// Replies with the elements in the order that they have afterwards, and no header.
void MoveElements(Call& call, const Move& move, List& source) {
  const bool same_list = move.names[1] == move.names[0];
  std::optional<List> other;
  List& destination = same_list ? source : other.emplace(call.Write(move.names[1]));

  RankRange moved = source.all().Take(move.from, move.most);
  const bool reverses = move.one_by_one && move.from == move.to;
  std::vector<std::string> elements;
  source.ForEach(moved, reverses ? End::kBack : End::kFront, [&](std::string_view element) {
    call.reply.Bulk(element);
    call.txn.Reserve(kBytesPerHeldElement);
    elements.emplace_back(element);
  });
  if (move.to == kLeft) std::ranges::reverse(elements);
  DescribeMove(move, source, destination, elements);

  // Pushing comes first, so that a whole list can be rotated without losing its key and its deadline.
  PushOnto(destination, move.to, std::vector<std::string_view>(elements.begin(), elements.end()));
  if (same_list && move.to == kLeft) moved.first += moved.count;
  source.Erase(moved);
  NotifyPop(source, move.from);
}

void MoveOne(Call& call, const Move& move) {
  List source(call.Write(move.names[0]));
  if (source.size() > 0) MoveElements(call, move, source);
  else if (!BlockOnSource(call, move)) call.reply.Null();
}

void LMove(Call& call) { MoveOne(call, ParseMove(call)); }

void RPopLPush(Call& call) {
  MoveOne(call, {.names = call.args.Take(2), .from = kRight, .to = kLeft, .deadline_ms = ParseDeadline(call)});
}

void LMoveMany(Call& call) {
  Move move = ParseMove(call);
  if (!call.args.empty()) ParseHowMany(call.args, move);
  List source(call.Write(move.names[0]));
  if (source.size() >= (move.exactly ? move.most : 1)) {
    call.reply.Array(std::min(move.most, source.size()));
    MoveElements(call, move, source);
  } else if (!BlockOnSource(call, move)) {
    move.exactly || move.deadline_ms ? call.reply.NullArray() : call.reply.Array(0);
  }
}

constexpr std::array<KeySpec, 2> kMoveKeys = {KeyAt(1, kPops), KeyAt(2, kInserts)};

// clang-format off
constexpr Command kListMoveCommands[] = {
    {.name = "blmove", .arity = Exactly(6), .flags = kWrite | kGrows | kBlocking | kRewritten, .keys = kMoveKeys, .run = LMove,
     .syntax = "source destination <LEFT | RIGHT> <LEFT | RIGHT> timeout",
     .summary = "Moves an element between lists, waiting for one if need be."},
    {.name = "blmovem", .arity = AtLeast(6), .flags = kWrite | kGrows | kBlocking | kRewritten, .keys = kMoveKeys, .run = LMoveMany,
     .syntax = "source destination <LEFT | RIGHT> <LEFT | RIGHT> timeout [<COUNT count | EXACTLY count> <OBO | BULK>]",
     .summary = "Moves elements between lists, waiting for enough if need be."},
    {.name = "brpoplpush", .arity = Exactly(4), .flags = kWrite | kGrows | kBlocking | kRewritten, .keys = kMoveKeys,
     .run = RPopLPush, .syntax = "source destination timeout", .summary = "The old form of BLMOVE RIGHT LEFT."},
    {.name = "lmove", .arity = Exactly(5), .flags = kWrite | kGrows, .keys = kMoveKeys, .run = LMove,
     .syntax = "source destination <LEFT | RIGHT> <LEFT | RIGHT>", .summary = "Moves an element between lists."},
    {.name = "lmovem", .arity = AtLeast(5), .flags = kWrite | kGrows | kRewritten, .keys = kMoveKeys, .run = LMoveMany,
     .syntax = "source destination <LEFT | RIGHT> <LEFT | RIGHT> [<COUNT count | EXACTLY count> <OBO | BULK>]",
     .summary = "Moves elements between lists, one by one or keeping their order."},
    {.name = "rpoplpush", .arity = Exactly(3), .flags = kWrite | kGrows, .keys = kMoveKeys, .run = RPopLPush,
     .syntax = "source destination", .summary = "The old form of LMOVE RIGHT LEFT."},
};
// clang-format on

}  // namespace

CommandFamily ListMoveCommands() { return {"list", kListCategory, kListMoveCommands}; }

}  // namespace scoria
