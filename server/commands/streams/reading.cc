// XREAD and XREADGROUP.
#include <deque>

#include "server/commands/common/blocking.h"
#include "server/commands/common/open_array.h"
#include "server/commands/streams/common.h"

namespace scoria {
namespace {

// [GROUP group consumer] [COUNT count] [BLOCK milliseconds] [CLAIM min-idle-time] [NOACK] STREAMS key... id...
struct ReadOptions {
  std::optional<std::string_view> group;
  std::string_view consumer;
  uint64_t count = UINT64_MAX;
  std::optional<int64_t> deadline_ms;
  std::optional<int64_t> claim_idle_ms;
  bool acknowledges = true;
  Request names;
  Request ids;
};

ReadOptions ParseReadOptions(Call& call, bool in_group) {
  Arguments& args = call.args;
  const auto accept_in_group = [&](std::string_view option, size_t followers) {
    if (!args.Accept(option, followers)) return false;
    if (!in_group) throw Error("The {} option is only supported by XREADGROUP. You called XREAD instead.", option);
    return true;
  };
  ReadOptions options;
  while (!args.Accept("STREAMS", 1)) {
    if (args.Accept("COUNT", 1)) {
      options.count = CountOrAll(args.NextInt64());
    } else if (args.Accept("BLOCK", 1)) {
      options.deadline_ms = DeadlineAfterMilliseconds(call, args.Next());
    } else if (accept_in_group("GROUP", 2)) {
      options.group = args.Next();
      options.consumer = args.Next();
    } else if (accept_in_group("CLAIM", 1)) {
      options.claim_idle_ms = args.NextInt64("min-idle-time is not an integer or out of range");
      if (options.claim_idle_ms < 0) throw Error("min-idle-time must be a positive integer");
    } else if (accept_in_group("NOACK", 0)) {
      options.acknowledges = false;
    } else {
      throw SyntaxError();
    }
  }
  if (args.size() % 2 != 0) {
    throw Error("Unbalanced '{}' list of streams: for each stream key an {} must be specified.", call.command.name,
                in_group ? "ID or '>'" : "ID, '+', or '$'");
  }
  if (in_group && !options.group) throw Error("Missing GROUP option for XREADGROUP");
  options.names = args.Take(args.size() / 2);
  options.ids = args.Rest();
  return options;
}

// Replies with the entries of each stream for which `serve`, given its index, writes an array and returns true.
// Returns false, having written nothing, if there was no such stream.
bool ReplyByStream(Reply& reply, Request names, absl::FunctionRef<bool(size_t)> serve) {
  const size_t start = reply.position();
  size_t served = 0;
  for (size_t i = 0; i < names.size(); ++i) {
    const size_t stream_start = reply.position();
    if (!reply.resp3()) reply.Array(2);
    reply.Bulk(names[i]);
    if (serve(i)) ++served;
    else reply.Truncate(stream_start);
  }
  if (served > 0) reply.Prepend(start, [&] { reply.resp3() ? reply.Map(served) : reply.Array(served); });
  return served > 0;
}

IdRange After(StreamId id) {
  const std::optional<StreamId> next = id.Successor();
  return next ? IdRange{*next} : IdRange{id, {}};
}

// ---- XREAD ----

// The id after which to read.
StreamId ResolveReadId(std::string_view text, const Stream& stream) {
  if (text == "$") return stream.history().last_id;
  if (text == "+") return stream.TopId().Predecessor().value_or(StreamId{});
  if (text == ">") {
    throw Error("The > ID can be specified only when calling XREADGROUP using the GROUP <group> <consumer> option.");
  }
  return ToStreamId(text);
}

// When the client wakes, "$" must still mean what it means now.
bool BlockAfter(Call& call, const ReadOptions& options, std::span<const StreamId> ids) {
  if (!options.deadline_ms) return false;
  std::vector<std::string_view> request(call.request.begin(), call.request.end() - ids.size());
  std::deque<std::string> texts;
  for (const StreamId id : ids) request.emplace_back(texts.emplace_back(id.ToString()));
  return call.Block(
      {.keys = options.names, .type = ValueType::kStream, .deadline_ms = *options.deadline_ms, .retry_as = request});
}

void XRead(Call& call) {
  const ReadOptions options = ParseReadOptions(call, /*in_group=*/false);
  std::vector<StreamId> ids;
  for (const auto name : options.names) ids.push_back(ResolveReadId(options.ids[ids.size()], Stream(call.Read(name))));
  const bool served = ReplyByStream(call.reply, options.names, [&](size_t i) {
    const Stream stream(call.Read(options.names[i]));
    if (stream.TopId() <= ids[i]) return false;
    ReplyWithEntries(call.reply, stream, After(ids[i]), options.count);
    return true;
  });
  if (!served && !BlockAfter(call, options, ids)) call.reply.NullArray();
}

// ---- XREADGROUP ----

constexpr std::string_view kInXReadGroup = " in XREADGROUP with GROUP option";

// The id after which to read the consumer's pending entries, or nothing for new entries.
std::optional<StreamId> ParseGroupReadId(std::string_view text) {
  if (text == "$" || text == "+") {
    throw Error(
        "The {0} ID is meaningless in the context of XREADGROUP: you want to read the history of this consumer by "
        "specifying a proper ID, or use the > ID to get new messages. The {0} ID would just return an empty result "
        "set.",
        text);
  }
  const StreamId id = text == ">" ? StreamId::Max() : ToStreamId(text);
  return id == StreamId::Max() ? std::nullopt : std::optional(id);
}

// One consumer's read of one stream.
class GroupRead {
 public:
  GroupRead(Call& call, const ReadOptions& options, std::string_view name)
      : options_(options),
        now_ms_(call.txn.now_ms()),
        stream_(call.Read(name)),
        group_(OpenGroup(stream_, options.group.value_or(""), kInXReadGroup)),
        recipient_(stream_, group_, options.consumer),
        entries_(call.reply) {}

  // Returns true if the stream belongs in the reply.
  bool Run(std::optional<StreamId> history_after) {
    if (history_after) {
      Redeliver(After(*history_after));
    } else {
      if (options_.claim_idle_ms) Claim(*options_.claim_idle_ms);
      if (entries_.size() < options_.count) DeliverNew();
    }
    recipient_.Finish();
    entries_.Finish();
    return history_after || entries_.size() > 0;
  }

  // When CLAIM, having found nothing, will find something unless the group changes first.
  int64_t next_claim_ms() const { return next_claim_ms_; }

 private:
  PendingEntry DeliveredAgain(const PendingEntry& entry) const {
    return {.id = entry.id, .delivered_ms = now_ms_, .deliveries = OneMoreDelivery(entry)};
  }

  void Redeliver(IdRange range) {
    std::vector<PendingEntry> delivered;
    group_.ForEachPendingOf(options_.consumer, range, [&](const PendingEntry& entry) {
      Reply& reply = entries_.Add();
      if (ReplyWithEntry(reply, stream_, entry.id)) {
        delivered.push_back(DeliveredAgain(entry));
      } else {
        reply.Array(2);
        reply.Bulk(entry.id.ToString());
        reply.NullArray();
      }
      return entries_.size() < options_.count;
    });
    for (PendingEntry& entry : delivered) recipient_.Keep(std::move(entry));
  }

  void Claim(int64_t min_idle_ms) {
    std::vector<PendingEntry> claimed;
    group_.ForEachPendingByAge([&](const PendingEntry& entry) {
      if (!stream_.Contains(entry.id)) return true;
      if (!IsIdleFor(entry, min_idle_ms, now_ms_)) {
        next_claim_ms_ = entry.delivered_ms + std::min(min_idle_ms, INT64_MAX - entry.delivered_ms);
        return false;
      }
      Reply& reply = entries_.Add();
      ReplyWithEntry(reply, stream_, entry.id, kClaimExtras);
      reply.Integer(IdleMs(entry, now_ms_));
      reply.Integer(entry.deliveries);
      claimed.push_back(DeliveredAgain(entry));
      return entries_.size() < options_.count;
    });
    for (PendingEntry& entry : claimed) recipient_.Take(std::move(entry));
  }

  void DeliverNew() {
    const size_t extras = options_.claim_idle_ms ? kClaimExtras : 0;
    const StreamId from = group_.position().last_delivered_id;
    stream_.ForEach(After(from), [&](const StreamEntry& entry) {
      Reply& reply = entries_.Add();
      ReplyWithEntry(reply, entry, extras);
      for (size_t i = 0; i < extras; ++i) reply.Integer(0);
      group_.set_position(stream_.Advance(group_.position(), entry.id));
      if (options_.acknowledges) recipient_.Take({.id = entry.id, .delivered_ms = now_ms_, .deliveries = 1});
      return entries_.size() < options_.count;
    });
    if (group_.position().last_delivered_id != from) DescribeGroupPosition(stream_.key(), group_);
  }

  static constexpr size_t kClaimExtras = 2;  // With CLAIM, an entry is followed by its idle time and its deliveries.

  const ReadOptions& options_;
  int64_t now_ms_;
  int64_t next_claim_ms_ = kNoDeadline;
  Stream stream_;
  ConsumerGroup group_;
  Recipient recipient_;
  OpenArray entries_;
};

void XReadGroup(Call& call) {
  const ReadOptions options = ParseReadOptions(call, /*in_group=*/true);
  std::vector<std::optional<StreamId>> ids;
  for (const auto name : options.names) {
    Stream stream(call.Read(name));
    OpenGroup(stream, options.group.value_or(""), kInXReadGroup);
    ids.push_back(ParseGroupReadId(options.ids[ids.size()]));
  }
  Wait wait{.keys = options.names,
            .type = ValueType::kStream,
            .until_deleted = true,
            .deadline_ms = options.deadline_ms.value_or(kNoDeadline)};
  const bool served = ReplyByStream(call.reply, options.names, [&](size_t i) {
    GroupRead read(call, options, options.names[i]);
    if (read.Run(ids[i])) return true;
    wait.retry_at_ms = EarlierDeadline(wait.retry_at_ms, read.next_claim_ms());
    return false;
  });
  if (!served && !(options.deadline_ms && call.Block(wait))) call.reply.NullArray();
}

constexpr KeySpec KeysAfterStreams(int search_from) {
  return {.use = kReads, .first = search_from, .keyword = "STREAMS", .last = -1, .share = 2};
}

// A group or a consumer may itself be called "streams".
void FindGroupReadKeys(Request request, KeyVisitor visit) {
  size_t at = 1;
  while (at < request.size() && !EqualsIgnoringCase(request[at], "STREAMS"))
    at += EqualsIgnoringCase(request[at], "GROUP") ? 3 : 1;
  if (++at >= request.size()) return;
  for (const auto key : request.subspan(at, (request.size() - at) / 2)) visit(key, kReads);
}

// clang-format off
constexpr Command kStreamReadingCommands[] = {
    {.name = "xread", .arity = AtLeast(4), .flags = kReadOnly | kBlocking, .keys = {KeysAfterStreams(1)}, .run = XRead,
     .syntax = "[COUNT count] [BLOCK milliseconds] STREAMS key... id...",
     .summary = "Reads the entries after an id in each stream, or waits for one."},
    {.name = "xreadgroup", .arity = AtLeast(7), .flags = kWrite | kBlocking | kRewritten, .keys = {KeysAfterStreams(4)},
     .find_keys = FindGroupReadKeys, .run = XReadGroup,
     .syntax = "GROUP group consumer [COUNT count] [BLOCK milliseconds] [CLAIM min-idle-time] [NOACK] "
               "STREAMS key... id...",
     .summary = "Delivers entries to one consumer of a group, or waits for one."},
};
// clang-format on

}  // namespace

CommandFamily StreamReadingCommands() { return {"stream", kStreamCategory, kStreamReadingCommands}; }

}  // namespace scoria
