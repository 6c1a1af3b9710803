// The commands that read, count or remove a range of a sorted set. Each turns its bounds into ranks first.
#include <functional>

#include "base/numbers.h"
#include "server/commands/common/collections.h"
#include "server/commands/sorted_sets/replies.h"
#include "storage/types/sorted_set_builder.h"

namespace scoria {
namespace {

enum class By { kRank, kScore, kLex };

ScoreBound ToScoreBound(std::string_view text) {
  const bool exclusive = text.starts_with('(');
  const std::optional<double> score = ParseLooseDouble(text.substr(exclusive));
  if (!score) throw Error("min or max is not a float");
  return {*score, !exclusive};
}

MemberBound ToMemberBound(std::string_view text) {
  using enum MemberBound::Kind;
  if (text == "-") return {kLowest};
  if (text == "+") return {kHighest};
  if (text.starts_with('[')) return {kInclusive, text.substr(1)};
  if (text.starts_with('(')) return {kExclusive, text.substr(1)};
  throw Error("min or max not valid string range item");
}

// Bounds are read before the key is opened, since a bad one outranks WRONGTYPE.
using Bounds = std::function<RankRange(const SortedSet&)>;

// `words` are the bound nearer to `from`, and then the other.
Bounds ParseBounds(Request words, By by, End from = End::kFront) {
  if (by == By::kRank) {
    const int64_t start = ToInt64(words[0]);
    const int64_t stop = ToInt64(words[1]);
    return [=](const SortedSet& set) {
      const RankRange counted = RanksOfIndexes(start, stop, set.size());
      return set.all().Slice(from, counted.first, counted.count);
    };
  }
  const std::string_view low = words[from == End::kFront ? 0 : 1];
  const std::string_view high = words[from == End::kFront ? 1 : 0];
  const auto between = [](auto min, auto max) { return [=](const SortedSet& set) { return set.Between(min, max); }; };
  if (by == By::kScore) return between(ToScoreBound(low), ToScoreBound(high));
  return between(ToMemberBound(low), ToMemberBound(high));
}

struct RangeQuery {
  By by = By::kRank;
  End from = End::kFront;
  bool with_scores = false;
  int64_t offset = 0;
  int64_t limit = -1;
  Bounds bounds;

  // As unsigned numbers, a negative offset skips everything and a negative limit is none.
  RankRange In(const SortedSet& set) const {
    return by == By::kRank ? bounds(set) : bounds(set).Slice(from, offset, limit);
  }
};

// Which options a command takes, beyond LIMIT.
struct RangeSyntax {
  bool order = false;  // BYSCORE, BYLEX and REV
  bool scores = true;  // WITHSCORES
};

// start stop [BYSCORE | BYLEX] [REV] [LIMIT offset count] [WITHSCORES]
RangeQuery ParseRangeQuery(Arguments& args, RangeSyntax syntax, RangeQuery query = {}) {
  const Request bounds = args.Take(2);
  while (!args.empty()) {
    if (syntax.scores && args.Accept("WITHSCORES")) {
      query.with_scores = true;
    } else if (args.Accept("LIMIT", 2)) {
      query.offset = args.NextInt64();
      query.limit = args.NextInt64();
    } else if (syntax.order && query.from == End::kFront && args.Accept("REV")) {
      query.from = End::kBack;
    } else if (syntax.order && query.by == By::kRank && args.Accept("BYSCORE")) {
      query.by = By::kScore;
    } else if (syntax.order && query.by == By::kRank && args.Accept("BYLEX")) {
      query.by = By::kLex;
    } else {
      throw SyntaxError();
    }
  }
  if (query.limit != -1 && query.by == By::kRank) {
    throw Error("syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX");
  }
  if (query.with_scores && query.by == By::kLex) {
    throw Error("syntax error, WITHSCORES not supported in combination with BYLEX");
  }
  query.bounds = ParseBounds(bounds, query.by, query.from);
  return query;
}

void ReplyWithRange(Call& call, RangeSyntax syntax, const RangeQuery& defaults) {
  const auto name = call.args.Next();
  const RangeQuery query = ParseRangeQuery(call.args, syntax, defaults);
  const SortedSet set(call.Read(name));
  const RankRange range = query.In(set);
  set.ForEach(range, query.from, MembersReply(call.reply, range.count, query.with_scores));
}

void ZRange(Call& call) { ReplyWithRange(call, {.order = true}, {}); }

template <By kBy, End kFrom>
void ZRangeBy(Call& call) {
  ReplyWithRange(call, {}, {.by = kBy, .from = kFrom});
}

void ZRangeStore(Call& call) {
  const Request names = call.args.Take(2);
  const RangeQuery query = ParseRangeQuery(call.args, {.order = true, .scores = false});
  call.txn.set_rewriting(query.by == By::kLex);  // See ZRemRangeBy.
  const SortedSet source(call.Read(names[1]));
  const RankRange range = query.In(source);
  SortedSetBuilder members(call.txn);
  source.ForEach(range, End::kFront, [&](const ScoredMember& entry) { members.Add(entry); });
  Key result = members.Build();
  Key destination = call.Write(names[0]);
  ReplaceWithResult(destination, result, kSortedSetEvent, "zrangestore");
  call.reply.Integer(range.count);
}

template <By kBy>
void ZCountBy(Call& call) {
  const auto name = call.args.Next();
  const Bounds bounds = ParseBounds(call.args.Take(2), kBy);
  call.reply.Integer(bounds(SortedSet(call.Read(name))).count);
}

template <By kBy>
void ZRemRangeBy(Call& call) {
  const auto name = call.args.Next();
  const Bounds bounds = ParseBounds(call.args.Take(2), kBy);
  SortedSet set(call.Write(name));
  const RankRange range = bounds(set);
  set.Erase(range);
  // Among mixed scores a range of names is not defined, and Redis would find another.
  if (range.count > 0) set.key().Describe("ZREMRANGEBYRANK", range.first, range.first + range.count - 1);
  if (range.count > 0) NotifyRemoval(set.key(), kSortedSetEvent, call.command.name);
  call.reply.Integer(range.count);
}

// clang-format off
constexpr Command kSortedSetRangeCommands[] = {
    {.name = "zcount", .arity = Exactly(4), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kReads)},
     .run = ZCountBy<By::kScore>, .syntax = "key min max", .summary = "Counts the members in a range of scores."},
    {.name = "zlexcount", .arity = Exactly(4), .flags = kReadOnly | kFast, .keys = {KeyAt(1, kReads)},
     .run = ZCountBy<By::kLex>, .syntax = "key min max", .summary = "Counts the members in a range of names."},
    {.name = "zrange", .arity = AtLeast(4), .flags = kReadOnly, .keys = {KeyAt(1, kReads)}, .run = ZRange,
     .syntax = "key start stop [BYSCORE | BYLEX] [REV] [LIMIT offset count] [WITHSCORES]",
     .summary = "Reads a range of ranks, scores or names."},
    {.name = "zrangebylex", .arity = AtLeast(4), .flags = kReadOnly, .keys = {KeyAt(1, kReads)},
     .run = ZRangeBy<By::kLex, End::kFront>, .syntax = "key min max [LIMIT offset count]",
     .summary = "The old form of ZRANGE BYLEX."},
    {.name = "zrangebyscore", .arity = AtLeast(4), .flags = kReadOnly, .keys = {KeyAt(1, kReads)},
     .run = ZRangeBy<By::kScore, End::kFront>, .syntax = "key min max [WITHSCORES] [LIMIT offset count]",
     .summary = "The old form of ZRANGE BYSCORE."},
    {.name = "zrangestore", .arity = AtLeast(5), .flags = kWrite | kGrows,
     .keys = {KeyAt(1, kReplaces), KeyAt(2, kReads)}, .run = ZRangeStore,
     .syntax = "destination source min max [BYSCORE | BYLEX] [REV] [LIMIT offset count]",
     .summary = "Stores a range in another key."},
    {.name = "zremrangebylex", .arity = Exactly(4), .flags = kWrite | kRewritten, .keys = {KeyAt(1, kDeletes)},
     .run = ZRemRangeBy<By::kLex>, .syntax = "key min max", .summary = "Removes a range of names."},
    {.name = "zremrangebyrank", .arity = Exactly(4), .flags = kWrite, .keys = {KeyAt(1, kDeletes)},
     .run = ZRemRangeBy<By::kRank>, .syntax = "key start stop", .summary = "Removes a range of ranks."},
    {.name = "zremrangebyscore", .arity = Exactly(4), .flags = kWrite, .keys = {KeyAt(1, kDeletes)},
     .run = ZRemRangeBy<By::kScore>, .syntax = "key min max", .summary = "Removes a range of scores."},
    {.name = "zrevrange", .arity = AtLeast(4), .flags = kReadOnly, .keys = {KeyAt(1, kReads)},
     .run = ZRangeBy<By::kRank, End::kBack>, .syntax = "key start stop [WITHSCORES]",
     .summary = "The old form of ZRANGE REV."},
    {.name = "zrevrangebylex", .arity = AtLeast(4), .flags = kReadOnly, .keys = {KeyAt(1, kReads)},
     .run = ZRangeBy<By::kLex, End::kBack>, .syntax = "key max min [LIMIT offset count]",
     .summary = "The old form of ZRANGE BYLEX REV."},
    {.name = "zrevrangebyscore", .arity = AtLeast(4), .flags = kReadOnly, .keys = {KeyAt(1, kReads)},
     .run = ZRangeBy<By::kScore, End::kBack>, .syntax = "key max min [WITHSCORES] [LIMIT offset count]",
     .summary = "The old form of ZRANGE BYSCORE REV."},
};
// clang-format on

}  // namespace

CommandFamily SortedSetRangeCommands() { return {"sorted-set", kSortedSetCategory, kSortedSetRangeCommands}; }

}  // namespace scoria
