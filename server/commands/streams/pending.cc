// Listing pending entries, and changing who owns them.
#include "server/commands/common/open_array.h"
#include "server/commands/streams/common.h"

namespace scoria {
namespace {

void ReplyWithPendingSummary(Reply& reply, const ConsumerGroup& group) {
  reply.Array(4);
  reply.Integer(group.pending_count());
  if (group.pending_count() == 0) {
    reply.Null();
    reply.Null();
    return reply.NullArray();
  }
  const IdRange bounds = group.PendingBounds();
  reply.Bulk(bounds.first.ToString());
  reply.Bulk(bounds.last.ToString());
  OpenArray owners(reply);
  group.ForEachConsumer([&](std::string_view name, const Consumer&) {
    const uint64_t count = group.PendingCountOf(name);
    if (count == 0) return;
    owners.Add().Array(2);
    reply.Field(name, std::to_string(count));
  });
  owners.Finish();
}

// [IDLE min-idle-time] start end count [consumer]
struct PendingQuery {
  int64_t min_idle_ms = 0;
  IdRange range;
  int64_t count = 0;
  std::optional<std::string_view> owner;
};

PendingQuery ParsePendingQuery(Arguments& args) {
  if (args.size() < 3 || args.size() > 6) throw SyntaxError();
  PendingQuery query;
  if (args.Accept("IDLE")) query.min_idle_ms = args.NextInt64();
  const Request words = args.Take(3);
  query.count = ToInt64(words[2]);
  query.range = ToIdRange(words[0], words[1]);
  if (!args.empty()) query.owner = args.Next();
  return query;
}

void XPending(Call& call) {
  const auto name = call.args.Next();
  const auto group_name = call.args.Next();
  const std::optional query = call.args.empty() ? std::nullopt : std::optional(ParsePendingQuery(call.args));
  Stream stream(call.Read(name));
  const ConsumerGroup group = OpenGroup(stream, group_name);
  Reply& reply = call.reply;
  if (!query) return ReplyWithPendingSummary(reply, group);

  OpenArray entries(reply);
  const auto add = [&](const PendingEntry& entry) {
    if (std::cmp_greater_equal(entries.size(), query->count)) return false;
    if (!IsIdleFor(entry, query->min_idle_ms, call.txn.now_ms())) return true;
    entries.Add().Array(4);
    reply.Bulk(entry.id.ToString());
    reply.Bulk(entry.owner.value_or(""));
    reply.Integer(entry.owner ? IdleMs(entry, call.txn.now_ms()) : -1);
    reply.Integer(entry.deliveries);
    return true;
  };
  query->owner ? group.ForEachPendingOf(*query->owner, query->range, add) : group.ForEachPending(query->range, add);
  entries.Finish();
}

// [IDLE ms] [TIME unix-time-milliseconds] [RETRYCOUNT count] [FORCE] [JUSTID] [LASTID lastid]
struct ClaimOptions {
  int64_t delivered_ms;
  int64_t deliveries = -1;  // If negative, the claim counts as a delivery unless it is just for the id.
  bool force = false;
  bool just_id = false;
  StreamId last_id;
};

ClaimOptions ParseClaimOptions(Arguments& args, int64_t now_ms) {
  ClaimOptions options{.delivered_ms = now_ms};
  while (!args.empty()) {
    if (args.Accept("FORCE")) {
      options.force = true;
    } else if (args.Accept("JUSTID")) {
      options.just_id = true;
    } else if (args.Accept("IDLE", 1)) {
      options.delivered_ms = now_ms - std::max<int64_t>(args.NextInt64("Invalid IDLE option argument for XCLAIM"), 0);
    } else if (args.Accept("TIME", 1)) {
      options.delivered_ms = args.NextInt64("Invalid TIME option argument for XCLAIM");
    } else if (args.Accept("RETRYCOUNT", 1)) {
      options.deliveries = args.NextInt64("Invalid RETRYCOUNT option argument for XCLAIM");
    } else if (args.Accept("LASTID", 1)) {
      options.last_id = ToStreamId(args.Next());
    } else {
      throw Error("Unrecognized XCLAIM option '{}'", Excerpt(args.Next()));
    }
  }
  if (options.delivered_ms < 0 || options.delivered_ms > now_ms) options.delivered_ms = now_ms;
  return options;
}

// Gives the recipient an entry that is in the stream, and replies with it.
void Claim(PendingEntry entry, const ClaimOptions& options, const Stream& stream, Recipient& recipient, Reply& reply) {
  if (options.just_id) reply.Bulk(entry.id.ToString());
  else ReplyWithEntry(reply, stream, entry.id);
  entry.delivered_ms = options.delivered_ms;
  if (options.deliveries >= 0) entry.deliveries = options.deliveries;
  else if (!options.just_id) entry.deliveries = OneMoreDelivery(entry);
  recipient.Take(std::move(entry));
}

void XClaim(Call& call) {
  Arguments& args = call.args;
  Stream stream(call.Read(args.Next()));
  ConsumerGroup group = OpenGroup(stream, args.Next());
  const auto consumer = args.Next();
  const int64_t min_idle_ms = args.NextInt64("Invalid min-idle-time argument for XCLAIM");
  std::vector<StreamId> ids;
  while (!args.empty() && ParseStreamId(args.Peek())) ids.push_back(ToStreamId(args.Next()));
  const ClaimOptions options = ParseClaimOptions(args, call.txn.now_ms());

  if (options.last_id > group.position().last_delivered_id) {
    group.set_position({options.last_id, group.position().entries_read});
    DescribeGroupPosition(stream.key(), group);
  }
  Recipient recipient(stream, group, consumer);
  OpenArray claimed(call.reply);
  for (const StreamId id : ids) {
    std::optional<PendingEntry> entry = group.FindPending(id);
    if (!entry && options.force) entry = {.id = id, .deliveries = 1};
    if (!stream.Contains(id)) stream.Acknowledge(group, id);
    else if (entry && IsIdleFor(*entry, min_idle_ms, call.txn.now_ms()))
      Claim(*entry, options, stream, recipient, claimed.Add());
  }
  recipient.Finish();
  if (options.force || options.delivered_ms < call.txn.now_ms()) stream.WakeReaders();  // They may now claim sooner.
  claimed.Finish();
}

std::optional<PendingEntry> FirstPendingFrom(const ConsumerGroup& group, std::optional<StreamId> id) {
  std::optional<PendingEntry> first;
  if (!id) return first;
  group.ForEachPending({*id}, [&](const PendingEntry& entry) {
    first = entry;
    return false;
  });
  return first;
}

void XAutoClaim(Call& call) {
  constexpr int64_t kAttemptsPerEntry = 10;
  Arguments& args = call.args;
  Key key = call.Read(args.Next());
  const auto group_name = args.Next();
  const auto consumer = args.Next();
  const int64_t min_idle_ms = args.NextInt64("Invalid min-idle-time argument for XAUTOCLAIM");
  const StreamId start = ToRangeStart(args.Next());
  ClaimOptions options{.delivered_ms = call.txn.now_ms()};
  uint64_t count = 100;
  while (!args.empty()) {
    if (args.Accept("COUNT", 1)) count = ToInt64In(args.Next(), 1, INT64_MAX / 16, "COUNT must be > 0");
    else if (args.Accept("JUSTID")) options.just_id = true;
    else throw SyntaxError();
  }

  Stream stream(std::move(key));
  ConsumerGroup group = OpenGroup(stream, group_name);
  Recipient recipient(stream, group, consumer);
  Reply& reply = call.reply;
  const size_t reply_start = reply.position();
  OpenArray claimed(reply);
  std::vector<StreamId> deleted;
  std::optional<PendingEntry> entry = FirstPendingFrom(group, start);
  for (uint64_t attempts = count * kAttemptsPerEntry; entry && attempts > 0 && claimed.size() + deleted.size() < count;
       --attempts) {
    if (!stream.Contains(entry->id)) stream.Acknowledge(group, deleted.emplace_back(entry->id));
    else if (IsIdleFor(*entry, min_idle_ms, call.txn.now_ms()))
      Claim(*entry, options, stream, recipient, claimed.Add());
    entry = FirstPendingFrom(group, entry->id.Successor());
  }
  recipient.Finish();

  claimed.Finish();
  reply.Prepend(reply_start, [&] {
    reply.Array(3);
    reply.Bulk((entry ? entry->id : StreamId{}).ToString());
  });
  reply.Array(deleted.size());
  for (const StreamId id : deleted) reply.Bulk(id.ToString());
}

// <SILENT | FAIL | FATAL> IDS numids id... [RETRYCOUNT count] [FORCE]
struct NackOptions {
  std::optional<int64_t> deliveries;
  bool forgives = false;  // The last delivery does not count.
  bool force = false;
  Request ids;
};

NackOptions ParseNackOptions(Arguments& args) {
  NackOptions options;
  if (args.Accept("SILENT")) options.forgives = true;
  else if (args.Accept("FATAL")) options.deliveries = INT64_MAX;
  else if (!args.Accept("FAIL")) throw Error("mode must be SILENT, FAIL, or FATAL");
  while (!args.empty()) {
    if (args.Accept("IDS", 1)) {
      const uint64_t count = ToInt64In(args.Next(), 1, INT64_MAX, "numids must be a positive integer");
      if (count > args.size()) throw Error("number of IDs doesn't match numids");
      options.ids = args.Take(count);
    } else if (args.Accept("RETRYCOUNT", 1)) {
      options.deliveries = args.NextInt64();
      if (options.deliveries < 0) throw Error("Invalid RETRYCOUNT value, must be >= 0");
    } else if (args.Accept("FORCE")) {
      options.force = true;
    } else {
      throw Error("Unrecognized XNACK option '{}'", Excerpt(args.Next()));
    }
  }
  if (options.ids.empty()) throw Error("syntax error, expected IDS keyword");
  return options;
}

void XNack(Call& call) {
  Stream stream(call.Write(call.args.Next()));
  ConsumerGroup group = OpenGroup(stream, call.args.Next());
  const NackOptions options = ParseNackOptions(call.args);
  int64_t released = 0;
  for (const StreamId id : ToStreamIds(options.ids)) {
    const std::optional<PendingEntry> entry = group.FindPending(id);
    if (!entry && !(options.force && stream.Contains(id))) continue;
    const int64_t deliveries = entry ? std::max<int64_t>(entry->deliveries - options.forgives, 0) : 0;
    group.PutPending({.id = id, .deliveries = options.deliveries.value_or(deliveries)});
    ++released;
  }
  if (released > 0) {
    group.Save();
    stream.WakeReaders();
    call.txn.commands().Add(Caveat::kRedis88);
  }
  call.reply.Integer(released);
}

// clang-format off
constexpr Command kStreamPendingCommands[] = {
    {.name = "xautoclaim", .arity = AtLeast(6), .flags = kWrite | kFast | kRewritten, .keys = {KeyAt(1, kDeletes)},
     .run = XAutoClaim, .syntax = "key group consumer min-idle-time start [COUNT count] [JUSTID]",
     .summary = "Takes over idle pending entries, a page at a time."},
    {.name = "xclaim", .arity = AtLeast(6), .flags = kWrite | kFast | kRewritten, .keys = {KeyAt(1, kUpdates)}, .run = XClaim,
     .syntax = "key group consumer min-idle-time id... [IDLE ms] [TIME unix-time-milliseconds] [RETRYCOUNT count] "
               "[FORCE] [JUSTID] [LASTID lastid]",
     .summary = "Takes over pending entries by id."},
    {.name = "xnack", .arity = AtLeast(7), .flags = kWrite | kFast, .keys = {KeyAt(1, kUpdates)}, .run = XNack,
     .syntax = "key group <SILENT | FAIL | FATAL> IDS numids id... [RETRYCOUNT count] [FORCE]",
     .summary = "Hands pending entries back, for any consumer to claim at once."},
    {.name = "xpending", .arity = AtLeast(3), .flags = kReadOnly, .keys = {KeyAt(1, kReads)}, .run = XPending,
     .syntax = "key group [[IDLE min-idle-time] start end count [consumer]]",
     .summary = "Sums up or lists a group's pending entries."},
};
// clang-format on

}  // namespace

CommandFamily StreamPendingCommands() { return {"stream", kStreamCategory, kStreamPendingCommands}; }

}  // namespace scoria
