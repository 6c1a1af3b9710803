// XGROUP.
#include "server/commands/streams/common.h"

namespace scoria {
namespace {

// <id | $> [MKSTREAM] [ENTRIESREAD entries-read]
struct PositionOptions {
  std::string_view id;
  bool may_create = false;
  std::optional<uint64_t> entries_read;

  GroupPosition In(const Stream& stream, StreamId (*parse)(std::string_view, uint64_t)) const {
    GroupPosition position{.last_delivered_id = id == "$" ? stream.history().last_id : parse(id, 0)};
    if (entries_read) position.entries_read = std::min(*entries_read, stream.history().entries_added);
    return position;
  }
};

PositionOptions ParsePositionOptions(Call& call, bool is_create) {
  Arguments& args = call.args;
  PositionOptions options{.id = args.Next()};
  while (!args.empty()) {
    if (is_create && args.Accept("MKSTREAM")) {
      options.may_create = true;
    } else if (args.Accept("ENTRIESREAD", 1)) {
      const int64_t number = args.NextInt64();
      if (number < -1) throw Error("value for ENTRIESREAD must be positive or -1");
      options.entries_read = number == -1 ? std::nullopt : std::optional<uint64_t>(number);
    } else {
      throw SubcommandSyntaxError(call.request);
    }
  }
  return options;
}

Stream OpenStream(Call& call, std::string_view name, bool may_be_missing = false) {
  Stream stream(call.Write(name));
  if (stream.exists() || may_be_missing) return stream;
  throw Error(
      "The XGROUP subcommand requires the key to exist. Note that for CREATE you may want to use the MKSTREAM option "
      "to create an empty stream automatically.");
}

void Create(Call& call) {
  const auto name = call.args.Next();
  const auto group_name = call.args.Next();
  const PositionOptions options = ParsePositionOptions(call, /*is_create=*/true);
  Stream stream = OpenStream(call, name, options.may_create);
  if (call.request.size() > 8) throw SubcommandSyntaxError(call.request);
  const GroupPosition position = options.In(stream, ToStreamId);
  if (stream.FindGroup(group_name)) throw CommandError("BUSYGROUP Consumer Group name already exists");
  stream.Create();
  const ConsumerGroup group = stream.CreateGroup(group_name, position);
  DescribeXGroup(stream.key(), "CREATE", group, position.last_delivered_id, "MKSTREAM");
  if (position.entries_read) DescribeGroupPosition(stream.key(), group);
  stream.key().Notify(kStreamEvent, "xgroup-create");
  call.reply.Ok();
}

void SetId(Call& call) {
  const auto name = call.args.Next();
  const auto group_name = call.args.Next();
  const PositionOptions options = ParsePositionOptions(call, /*is_create=*/false);
  Stream stream = OpenStream(call, name);
  ConsumerGroup group = OpenGroupOfExisting(stream, group_name);
  if (call.request.size() > 7) throw SubcommandSyntaxError(call.request);
  group.set_position(options.In(stream, ToStreamIdOrExtreme));
  group.Save();
  DescribeGroupPosition(stream.key(), group);
  stream.key().Notify(kStreamEvent, "xgroup-setid");
  call.reply.Ok();
}

void Destroy(Call& call) {
  Stream stream = OpenStream(call, call.args.Next());
  const auto group_name = call.args.Next();
  if (!stream.FindGroup(group_name)) return call.reply.Integer(0);
  stream.DestroyGroup(group_name);
  stream.key().Notify(kStreamEvent, "xgroup-destroy");
  call.reply.Integer(1);
}

void CreateConsumer(Call& call) {
  Stream stream = OpenStream(call, call.args.Next());
  ConsumerGroup group = OpenGroupOfExisting(stream, call.args.Next());
  const auto consumer = call.args.Next();
  const bool is_new = !group.FindConsumer(consumer);
  if (is_new) Recipient(stream, group, consumer).Finish();
  call.reply.Integer(is_new);
}

void DeleteConsumer(Call& call) {
  Stream stream = OpenStream(call, call.args.Next());
  const ConsumerGroup group = OpenGroupOfExisting(stream, call.args.Next());
  const auto consumer = call.args.Next();
  call.reply.Integer(group.PendingCountOf(consumer));
  if (!group.FindConsumer(consumer)) return;
  stream.EraseConsumer(group.name(), consumer);
  stream.key().Notify(kStreamEvent, "xgroup-delconsumer");
}

// clang-format off
constexpr Command kStreamGroupCommands[] = {
    {.name = "xgroup|create", .arity = AtLeast(5), .flags = kWrite | kGrows | kRewritten, .keys = {KeyAt(2, kInserts)},
     .run = Create, .syntax = "key group <id | $> [MKSTREAM] [ENTRIESREAD entries-read]",
     .summary = "Creates a consumer group."},
    {.name = "xgroup|createconsumer", .arity = Exactly(5), .flags = kWrite | kGrows, .keys = {KeyAt(2, kInserts)},
     .run = CreateConsumer, .syntax = "key group consumer", .summary = "Adds a consumer to a group."},
    {.name = "xgroup|delconsumer", .arity = Exactly(5), .flags = kWrite, .keys = {KeyAt(2, kDeletes)},
     .run = DeleteConsumer, .syntax = "key group consumer", .summary = "Removes a consumer and its pending entries."},
    {.name = "xgroup|destroy", .arity = Exactly(4), .flags = kWrite, .keys = {KeyAt(2, kDeletes)}, .run = Destroy,
     .syntax = "key group", .summary = "Removes a consumer group."},
    {.name = "xgroup|setid", .arity = AtLeast(5), .flags = kWrite | kRewritten, .keys = {KeyAt(2, kUpdates)}, .run = SetId,
     .syntax = "key group <id | $> [ENTRIESREAD entries-read]", .summary = "Sets where a group reads on from."},
};
// clang-format on

}  // namespace

CommandFamily StreamGroupCommands() { return {"stream", kStreamCategory, kStreamGroupCommands}; }

}  // namespace scoria
