
#include "base/glob.h"
#include "server/clients/clients.h"
#include "server/cluster/cluster.h"
#include "server/commands/subsystems.h"
#include "server/exec/call.h"

namespace scoria {
namespace {

constexpr uint64_t kStepsPerUnit = 256;

// Outside MULTI a confirmation goes straight to the outbox, so that it keeps its place among the messages.
void Confirm(Call& call, std::optional<std::string_view> name, size_t subscriptions) {
  std::string bytes;
  Reply direct(bytes, call.session.protocol);
  Reply& reply = call.is_nested() ? call.reply : direct;
  reply.Push(3);
  reply.Bulk(call.command.name);
  reply.BulkOrNull(name);
  reply.Integer(subscriptions);
  call.client.outbox.Append(bytes, 0);
}

template <Subscription kKind>
void Subscribe(Call& call) {
  const Request names = call.args.Rest();
  call.client.CheckRoomToKeep(BytesToKeep(names), call.config);
  for (const auto name : names) {
    call.clients().pubsub.Subscribe(call.client, kKind, name, [&](size_t count) { Confirm(call, name, count); });
  }
}

template <Subscription kKind>
void Unsubscribe(Call& call) {
  PubSub& pubsub = call.clients().pubsub;
  const OwnedRequest all(call.args.empty() ? pubsub.NamesOf(call.client.id, kKind) : std::vector<std::string>());
  const Request names = call.args.empty() ? all.view() : call.args.Rest();
  for (const auto name : names)
    pubsub.Unsubscribe(call.client, kKind, name, [&](size_t count) { Confirm(call, name, count); });
  if (names.empty())
    pubsub.Unsubscribe(call.client, kKind, {}, [&](size_t count) { Confirm(call, std::nullopt, count); });
}

template <Subscription kKind>
void Publish(Call& call) {
  const auto channel = call.args.Next();
  if (kKind == Subscription::kChannel) call.txn.Charge(call.clients().pubsub.StepsToMatch(channel) / kStepsPerUnit);
  const auto message = call.args.Next();
  call.txn.AddEffect({.kind = kKind == Subscription::kShard ? Effect::Kind::kShardMessage : Effect::Kind::kMessage,
                      .key = std::string(channel),
                      .text = std::string(message)});
  if (kKind == Subscription::kChannel && call.config.cluster.uses_etcd() && !call.txn.is_replay()) {
    call.AfterReply([&relay = call.subsystems().cluster.relay(), &client = call.client, channel = std::string(channel),
                     message = std::string(message)] { relay.Publish(channel, message, client.last_group); });
  }
  call.reply.Integer(call.clients().pubsub.CountReceivers(kKind, channel));
}

template <Subscription kKind>
void Channels(Call& call) {
  if (call.args.size() > 1) throw SubcommandSyntaxError(call.request);
  const auto pattern = call.args.empty() ? "*" : call.args.Next();
  std::vector<std::string> names = call.clients().pubsub.Names(kKind);
  std::erase_if(names, [&](const std::string& name) {
    call.txn.Charge(GlobSteps(pattern.size(), name.size()) / kStepsPerUnit);
    return !GlobMatches(pattern, name);
  });
  call.reply.BulkArray(names);
}

template <Subscription kKind>
void NumSub(Call& call) {
  call.reply.Array(2 * call.args.size());
  for (const auto name : call.args.Rest()) call.reply.Field(name, call.clients().pubsub.CountSubscribers(kKind, name));
}

void NumPat(Call& call) { call.reply.Integer(call.clients().pubsub.CountNames(Subscription::kPattern)); }

using enum Subscription;
constexpr uint32_t kPubSubLooks = kPubSub | kAnyTime;
constexpr uint32_t kListens = kPubSubLooks | kNoScript | kWhileSubscribed | kUnrepeatable;
constexpr uint32_t kSpeaks = kPubSubLooks | kFast | kMayWrite;

// clang-format off
constexpr Command kPubSubCommands[] = {
    {.name = "psubscribe", .arity = AtLeast(2), .flags = kListens, .channels = ChannelWords::kAllArePatterns,
     .run = Subscribe<kPattern>, .syntax = "pattern...",
     .summary = "Listens to the channels that match patterns."},
    {.name = "publish", .arity = Exactly(3), .flags = kSpeaks, .channels = ChannelWords::kFirst,
     .run = Publish<kChannel>, .syntax = "channel message",
     .summary = "Sends a message to a channel's listeners."},
    {.name = "pubsub|channels", .arity = AtLeast(2), .flags = kPubSubLooks, .run = Channels<kChannel>, .syntax = "[pattern]",
     .summary = "Lists the channels that have listeners."},
    {.name = "pubsub|numpat", .arity = Exactly(2), .flags = kPubSubLooks, .run = NumPat,
     .summary = "Counts the patterns that have listeners."},
    {.name = "pubsub|numsub", .arity = AtLeast(2), .flags = kPubSubLooks, .run = NumSub<kChannel>, .syntax = "[channel...]",
     .summary = "Counts the listeners of channels."},
    {.name = "pubsub|shardchannels", .arity = AtLeast(2), .flags = kPubSubLooks, .run = Channels<kShard>,
     .syntax = "[pattern]", .summary = "Lists the shard channels that have listeners."},
    {.name = "pubsub|shardnumsub", .arity = AtLeast(2), .flags = kPubSubLooks, .run = NumSub<kShard>,
     .syntax = "[channel...]", .summary = "Counts the listeners of shard channels."},
    {.name = "punsubscribe", .arity = AtLeast(1), .flags = kListens, .run = Unsubscribe<kPattern>,
     .syntax = "[pattern...]", .summary = "Stops listening to patterns."},
    {.name = "spublish", .arity = Exactly(3), .flags = kSpeaks | kSharded, .channels = ChannelWords::kFirst,
     .run = Publish<kShard>, .syntax = "channel message",
     .summary = "Sends a message to a shard channel's listeners."},
    {.name = "ssubscribe", .arity = AtLeast(2), .flags = kListens | kSharded, .channels = ChannelWords::kAll,
     .run = Subscribe<kShard>, .syntax = "channel...",
     .summary = "Listens to shard channels."},
    {.name = "subscribe", .arity = AtLeast(2), .flags = kListens, .channels = ChannelWords::kAll,
     .run = Subscribe<kChannel>, .syntax = "channel...",
     .summary = "Listens to channels."},
    {.name = "sunsubscribe", .arity = AtLeast(1), .flags = kListens, .run = Unsubscribe<kShard>,
     .syntax = "[channel...]", .summary = "Stops listening to shard channels."},
    {.name = "unsubscribe", .arity = AtLeast(1), .flags = kListens, .run = Unsubscribe<kChannel>,
     .syntax = "[channel...]", .summary = "Stops listening to channels."},
};
// clang-format on

}  // namespace

CommandFamily PubSubCommands() { return {"pubsub", 0, kPubSubCommands}; }

}  // namespace scoria
