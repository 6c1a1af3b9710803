// XINFO.
#include "server/commands/common/open_array.h"
#include "server/commands/streams/common.h"

namespace scoria {
namespace {

// Clients expect these, so they are what Redis shows for a stream that no idempotent producer has written to.
constexpr std::pair<std::string_view, int64_t> kIdempotenceFields[] = {{"idmp-duration", 100}, {"idmp-maxsize", 100},
                                                                       {"pids-tracked", 0},    {"iids-tracked", 0},
                                                                       {"iids-added", 0},      {"iids-duplicates", 0}};

Stream ReadExistingStream(Call& call) {
  Stream stream(call.Read(call.args.Next()));
  if (!stream.exists()) throw NoSuchKeyError();
  return stream;
}

void FieldOrNull(Reply& reply, std::string_view name, std::optional<int64_t> value) {
  reply.Bulk(name);
  value ? reply.Integer(*value) : reply.Null();
}

// Three fields.
void DescribePosition(Reply& reply, const Stream& stream, const GroupPosition& position) {
  reply.Field("last-delivered-id", position.last_delivered_id.ToString());
  FieldOrNull(reply, "entries-read", position.entries_read);
  FieldOrNull(reply, "lag", stream.Lag(position));
}

// Starts a map that `more` fields will end.
void DescribeStream(Reply& reply, Stream& stream, size_t more) {
  // There is no radix tree. These are the nodes that `~` trims by, and those with a root above them.
  reply.Map(7 + std::size(kIdempotenceFields) + more);
  reply.Field("length", stream.size());
  reply.Field("radix-tree-keys", stream.node_count());
  reply.Field("radix-tree-nodes", stream.node_count() + 1);
  reply.Field("last-generated-id", stream.history().last_id.ToString());
  reply.Field("max-deleted-entry-id", stream.history().max_deleted_id.ToString());
  reply.Field("entries-added", stream.history().entries_added);
  reply.Field("recorded-first-entry-id", stream.FirstId().ToString());
  for (const auto& [name, value] : kIdempotenceFields) reply.Field(name, value);
}

// Lists up to `count` pending entries: those of `owner`, or else the group's with their owners.
void DescribePending(Reply& reply, const ConsumerGroup& group, ConsumerGroup::Owner owner, uint64_t count) {
  reply.Bulk("pending");
  OpenArray entries(reply);
  const auto add = [&](const PendingEntry& entry) {
    entries.Add().Array(owner ? 3 : 4);
    reply.Bulk(entry.id.ToString());
    if (!owner) reply.Bulk(entry.owner.value_or(""));
    reply.Integer(entry.delivered_ms);
    reply.Integer(entry.deliveries);
    return entries.size() < count;
  };
  owner ? group.ForEachPendingOf(*owner, {}, add) : group.ForEachPending({}, add);
  entries.Finish();
}

void DescribeGroupInFull(Reply& reply, const Stream& stream, const ConsumerGroup& group, uint64_t count) {
  reply.Map(8);
  reply.Field("name", group.name());
  DescribePosition(reply, stream, group.position());
  reply.Field("pel-count", group.pending_count());
  reply.Field("nacked-count", group.PendingCountOf(std::nullopt));
  DescribePending(reply, group, std::nullopt, count);
  reply.Bulk("consumers");
  reply.Array(group.consumer_count());
  group.ForEachConsumer([&](std::string_view name, const Consumer& consumer) {
    reply.Map(5);
    reply.Field("name", name);
    reply.Field("seen-time", consumer.seen_ms);
    reply.Field("active-time", consumer.active_ms);
    reply.Field("pel-count", group.PendingCountOf(name));
    DescribePending(reply, group, name, count);
  });
}

// FULL [COUNT count]
uint64_t ParseFullCount(Call& call) {
  constexpr uint64_t kUsualCount = 10;
  Arguments& args = call.args;
  if (!args.Accept("FULL")) throw SubcommandSyntaxError(call.request);
  if (args.empty()) return kUsualCount;
  if (args.size() != 2 || !args.Accept("COUNT")) throw SubcommandSyntaxError(call.request);
  const int64_t count = args.NextInt64();
  return count < 0 ? kUsualCount : CountOrAll(count);
}

void InfoStream(Call& call) {
  Stream stream = ReadExistingStream(call);
  Reply& reply = call.reply;
  if (call.args.empty()) {
    DescribeStream(reply, stream, 3);
    reply.Field("groups", stream.group_count());
    reply.Bulk("first-entry");
    if (!ReplyWithEntry(reply, stream, stream.FirstId())) reply.Null();
    reply.Bulk("last-entry");
    if (!ReplyWithEntry(reply, stream, stream.TopId())) reply.Null();
    return;
  }

  const uint64_t count = ParseFullCount(call);
  DescribeStream(reply, stream, 2);
  reply.Bulk("entries");
  ReplyWithEntries(reply, stream, {}, count);
  reply.Bulk("groups");
  reply.Array(stream.group_count());
  for (const ConsumerGroup& group : stream.Groups()) DescribeGroupInFull(reply, stream, group, count);
}

void InfoGroups(Call& call) {
  const Stream stream = ReadExistingStream(call);
  Reply& reply = call.reply;
  reply.Array(stream.group_count());
  for (const ConsumerGroup& group : stream.Groups()) {
    reply.Map(6);
    reply.Field("name", group.name());
    reply.Field("consumers", group.consumer_count());
    reply.Field("pending", group.pending_count());
    DescribePosition(reply, stream, group.position());
  }
}

void InfoConsumers(Call& call) {
  Stream stream = ReadExistingStream(call);
  const ConsumerGroup group = OpenGroupOfExisting(stream, call.args.Next());
  const auto since = [&](int64_t time_ms) { return std::max<int64_t>(call.txn.now_ms() - time_ms, 0); };
  Reply& reply = call.reply;
  reply.Array(group.consumer_count());
  group.ForEachConsumer([&](std::string_view name, const Consumer& consumer) {
    reply.Map(4);
    reply.Field("name", name);
    reply.Field("pending", group.PendingCountOf(name));
    reply.Field("idle", since(consumer.seen_ms));
    reply.Field("inactive", consumer.active_ms == Consumer::kNever ? -1 : since(consumer.active_ms));
  });
}

// clang-format off
constexpr Command kStreamInfoCommands[] = {
    {.name = "xinfo|consumers", .arity = Exactly(4), .flags = kReadOnly, .keys = {KeyAt(2, kReads)},
     .run = InfoConsumers, .syntax = "key group", .summary = "Describes the consumers of a group."},
    {.name = "xinfo|groups", .arity = Exactly(3), .flags = kReadOnly, .keys = {KeyAt(2, kReads)}, .run = InfoGroups,
     .syntax = "key", .summary = "Describes the consumer groups of a stream."},
    {.name = "xinfo|stream", .arity = AtLeast(3), .flags = kReadOnly, .keys = {KeyAt(2, kReads)}, .run = InfoStream,
     .syntax = "key [FULL [COUNT count]]", .summary = "Describes a stream."},
};
// clang-format on

}  // namespace

CommandFamily StreamInfoCommands() { return {"stream", kStreamCategory, kStreamInfoCommands}; }

}  // namespace scoria
