// Acknowledging and deleting entries by id.
#include "server/commands/streams/common.h"

namespace scoria {
namespace {

void XAck(Call& call) {
  const Stream stream(call.Read(call.args.Next()));
  std::optional<ConsumerGroup> group = stream.FindGroup(call.args.Next());
  if (!group) return call.reply.Integer(0);
  int64_t acknowledged = 0;
  for (const StreamId id : ToStreamIds(call.args.Rest())) acknowledged += group->ErasePending(id);
  if (acknowledged > 0) group->Save();
  call.reply.Integer(acknowledged);
}

void XDel(Call& call) {
  Stream stream(call.Write(call.args.Next()));
  if (!stream.exists()) return call.reply.Integer(0);
  const uint64_t old_size = stream.size();
  for (const StreamId id : ToStreamIds(call.args.Rest())) stream.Erase(id, References::kKeep);
  if (stream.size() < old_size) stream.key().Notify(kStreamEvent, "xdel");
  call.reply.Integer(old_size - stream.size());
}

// [KEEPREF | DELREF | ACKED] IDS numids id...
struct DeleteOptions {
  References references;
  Request ids;
};

DeleteOptions ParseDeleteOptions(Arguments& args) {
  std::optional<References> references;
  Request ids;
  while (!args.empty()) {
    if (args.Accept("IDS", 1)) {
      const uint64_t count = ToInt64In(args.Next(), 1, INT64_MAX, "Number of IDs must be a positive integer");
      if (count > args.size()) throw Error("The `numids` parameter must match the number of arguments");
      ids = args.Take(count);
    } else if (!AcceptReferences(args, references)) {
      throw SyntaxError();
    }
  }
  if (ids.empty()) throw Error("IDS option is required");
  return {references.value_or(References::kKeep), ids};
}

// The reply for each id.
enum Outcome { kNotFound = -1, kDeleted = 1, kStillNeeded = 2 };

// Replies with the outcome for each id. Unless the target is `present`, the ids are not even read.
void DeleteEach(Call& call, Stream& stream, Request ids, bool present, absl::FunctionRef<Outcome(StreamId)> erase) {
  const uint64_t old_size = stream.size();
  call.reply.Array(ids.size());
  for (const auto id : ids) call.reply.Integer(present ? erase(ToStreamId(id)) : kNotFound);
  if (stream.size() < old_size) stream.key().Notify(kStreamEvent, "xdel");
}

void XDelEx(Call& call) {
  Stream stream(call.Write(call.args.Next()));
  const DeleteOptions options = ParseDeleteOptions(call.args);
  DeleteEach(call, stream, options.ids, stream.exists(), [&](StreamId id) {
    const Stream::Erasure erasure = stream.Erase(id, options.references);
    if (erasure == Stream::Erasure::kStillNeeded) return kStillNeeded;
    return erasure == Stream::Erasure::kErased ? kDeleted : kNotFound;
  });
}

void XAckDel(Call& call) {
  Stream stream(call.Read(call.args.Next()));
  const auto group_name = call.args.Next();
  const DeleteOptions options = ParseDeleteOptions(call.args);
  DeleteEach(call, stream, options.ids, stream.FindGroup(group_name).has_value(), [&](StreamId id) {
    ConsumerGroup group = OpenGroup(stream, group_name);
    if (!stream.Acknowledge(group, id)) return kNotFound;
    group.Save();
    return stream.Erase(id, options.references) == Stream::Erasure::kStillNeeded ? kStillNeeded : kDeleted;
  });
}

// clang-format off
constexpr Command kStreamFinishingCommands[] = {
    {.name = "xack", .arity = AtLeast(4), .flags = kWrite | kFast, .keys = {KeyAt(1, kUpdates)}, .run = XAck,
     .syntax = "key group id...", .summary = "Acknowledges pending entries."},
    {.name = "xackdel", .arity = AtLeast(6), .flags = kWrite | kFast | kRewritten, .keys = {KeyAt(1, kUpdates | kDelete)},
     .run = XAckDel, .syntax = "key group [KEEPREF | DELREF | ACKED] IDS numids id...",
     .summary = "Acknowledges pending entries, and deletes them."},
    {.name = "xdel", .arity = AtLeast(3), .flags = kWrite | kFast, .keys = {KeyAt(1, kDeletes)}, .run = XDel,
     .syntax = "key id...", .summary = "Deletes entries."},
    {.name = "xdelex", .arity = AtLeast(5), .flags = kWrite | kFast | kRewritten, .keys = {KeyAt(1, kDeletes)}, .run = XDelEx,
     .syntax = "key [KEEPREF | DELREF | ACKED] IDS numids id...",
     .summary = "Deletes entries, with a say in what that means for the groups."},
};
// clang-format on

}  // namespace

CommandFamily StreamFinishingCommands() { return {"stream", kStreamCategory, kStreamFinishingCommands}; }

}  // namespace scoria
