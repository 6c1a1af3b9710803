// The commands of cluster mode. Outside it they answer as a standalone Redis does, since clients probe with them.
#include "server/clients/client.h"
#include "server/cluster/cluster.h"
#include "server/commands/cluster/handlers.h"
#include "server/commands/common/open_array.h"
#include "server/commands/families.h"
#include "server/commands/subsystems.h"
#include "storage/engine/keyspace.h"

namespace scoria {
namespace {

template <void (*kRun)(Call&)>
void InCluster(Call& call) {
  if (!call.config.cluster.enabled) throw Error("This instance has cluster support disabled");
  kRun(call);
}

// Redis's nodes are told these one by one, and spread them by gossip. Here the map in etcd decides.
void PointToAdmin(Call& call) {
  constexpr std::pair<std::string_view, std::string_view> kInstead[] = {{"cluster|meet", "create, or cluster add"},
                                                                        {"cluster|replicate", "add --replica-of"},
                                                                        {"cluster|forget", "remove"},
                                                                        {"cluster|reset", "remove"},
                                                                        {"cluster|count-failure-reports", "status"},
                                                                        {"cluster|links", "status"},
                                                                        {"cluster|slot-stats", "status"},
                                                                        {"cluster|bumpepoch", "failover"},
                                                                        {"cluster|set-config-epoch", "failover"}};
  const auto* const found =
      std::ranges::find(kInstead, call.command.name, [](const auto& entry) { return entry.first; });
  throw Error("Scoria keeps its cluster's map in etcd. Use scoria-admin cluster {}",
              found != std::end(kInstead) ? found->second : "create, or cluster rebalance");
}

void KeySlot(Call& call) { call.reply.Integer(SlotOf(call.args.Next())); }
void MyId(Call& call) { call.reply.Bulk(call.runtime.routes.node_id()); }
void SayOk(Call& call) { call.reply.Ok(); }

template <bool kReads>
void ReadFromReplica(Call& call) {
  call.AfterReply([&client = call.client] { client.reads_from_replica = kReads; });
  call.reply.Ok();
}

// No row says which slot it is of, so this reads every key's name. Returns how many it has visited.
int64_t VisitSlot(Call& call, int64_t slot, int64_t most, absl::FunctionRef<void(std::string_view)> visit) {
  call.IsolateIfNested();
  int64_t count = 0;
  for (KeyCursor keys(call.txn, 0); keys.valid() && count < most; keys.Next()) {
    if (SlotOf(keys.key()) == slot) visit(keys.key()), ++count;
  }
  return count;
}

bool IsSlot(int64_t number) { return number >= 0 && std::cmp_less(number, kSlots); }

void CountKeysInSlot(Call& call) {
  const int64_t slot = call.args.NextInt64();
  if (!IsSlot(slot)) throw Error("Invalid slot");
  call.reply.Integer(VisitSlot(call, slot, INT64_MAX, [](std::string_view /*key*/) {}));
}

void GetKeysInSlot(Call& call) {
  const int64_t slot = call.args.NextInt64();
  const int64_t most = call.args.NextInt64();
  if (!IsSlot(slot) || most < 0) throw Error("Invalid slot or number of keys");
  OpenArray keys(call.reply);
  VisitSlot(call, slot, most, [&](std::string_view key) { keys.Add().Bulk(key); });
  keys.Finish();
}

// As in Redis, the reply says only that it has begun.
void FailOverTo(Call& call) {
  using enum Member::Succession;
  const Member::Succession how = call.args.Accept("FORCE")      ? kForced
                                 : call.args.Accept("TAKEOVER") ? kTakeover
                                                                : kPlanned;
  call.args.ExpectEnd();
  const Routes& routes = call.runtime.routes;
  const std::shared_ptr<const ClusterMap> map = routes.map();
  const Shard* const shard = map->ShardOfNode(routes.node_id());
  if (shard == nullptr || shard->primary().id == routes.node_id())
    throw Error("You should send CLUSTER FAILOVER to a replica");
  if (how != kTakeover && !shard->Find(routes.node_id())->in_sync) {
    throw Error(
        "this replica is not in sync. If its primary is certainly gone for good, use CLUSTER FAILOVER TAKEOVER");
  }
  call.AfterReply([&member = call.subsystems().cluster.member(), how] { member.Succeed(how); });
  call.reply.Ok();
}

constexpr Command Gossip(std::string_view name, int arity, uint32_t flags, uint32_t categories = 0) {
  return {.name = name,
          .arity = arity,
          .flags = flags,
          .categories = categories,
          .run = InCluster<PointToAdmin>,
          .summary = "Says which command of scoria-admin to use instead."};
}

// clang-format off
constexpr Command kClusterCommands[] = {
    {.name = "asking", .arity = Exactly(1), .flags = kFast, .categories = kConnectionCategory, .run = InCluster<SayOk>,
     .summary = "Does nothing. Slots move whole, so no client is ever told to ASK."},
    {.name = "cluster|countkeysinslot", .arity = Exactly(3), .flags = kStale | kOnWorker,
     .run = InCluster<CountKeysInSlot>, .syntax = "slot", .summary = "Counts a slot's keys, by reading every name."},
    {.name = "cluster|failover", .arity = AtLeast(2), .flags = kAdmin | kStale, .run = InCluster<FailOverTo>,
     .syntax = "[FORCE | TAKEOVER]", .summary = "Has a replica take its primary's place."},
    {.name = "cluster|getkeysinslot", .arity = Exactly(4), .flags = kStale | kOnWorker, .run = InCluster<GetKeysInSlot>,
     .syntax = "slot count", .summary = "Lists a slot's keys, by reading every name."},
    {.name = "cluster|help", .arity = Exactly(2), .flags = kAnyTime, .run = InCluster<ListSubcommands>,
     .summary = "Lists the subcommands."},
    {.name = "cluster|info", .arity = Exactly(2), .flags = kAnyTime, .run = InCluster<ClusterInfo>,
     .summary = "Gives the state of the cluster, as this node sees it."},
    {.name = "cluster|keyslot", .arity = Exactly(3), .flags = kAnyTime, .run = InCluster<KeySlot>, .syntax = "key",
     .summary = "Gives a key's slot."},
    {.name = "cluster|myid", .arity = Exactly(2), .flags = kAnyTime, .run = InCluster<MyId>,
     .summary = "Gives the node's id."},
    {.name = "cluster|myshardid", .arity = Exactly(2), .flags = kAnyTime, .run = InCluster<ClusterMyShardId>,
     .summary = "Gives its shard's id."},
    {.name = "cluster|nodes", .arity = Exactly(2), .flags = kAnyTime, .run = InCluster<ClusterNodes>,
     .summary = "Gives a line for each node."},
    {.name = "cluster|replicas", .arity = Exactly(3), .flags = kAdmin | kAnyTime, .run = InCluster<ClusterReplicas>,
     .syntax = "node-id", .summary = "Gives those lines for a primary's replicas."},
    {.name = "cluster|saveconfig", .arity = Exactly(2), .flags = kAdmin | kStale, .run = InCluster<SayOk>,
     .summary = "Has nothing to do, since a node saves each map before it acts on it."},
    {.name = "cluster|shards", .arity = Exactly(2), .flags = kAnyTime, .run = InCluster<ClusterShards>,
     .summary = "Gives each shard's slots and nodes."},
    {.name = "cluster|slaves", .arity = Exactly(3), .flags = kAdmin | kAnyTime, .run = InCluster<ClusterReplicas>,
     .syntax = "node-id", .summary = "The older name of CLUSTER REPLICAS."},
    {.name = "cluster|slots", .arity = Exactly(2), .flags = kAnyTime, .run = InCluster<ClusterSlots>,
     .summary = "Gives the nodes of each range of slots."},
    {.name = "cluster|syncslots", .arity = AtLeast(3), .flags = kAdmin | kStale | kMayWrite | kOnWorker | kFindsKeys | kRewritten,
     .secrets = SecretsFrom<4>, .replay = Replay::kNever, .run = InCluster<SyncSlots>, .syntax = "step argument...",
     .summary = "Takes in slots from another node."},
    {.name = "readonly", .arity = Exactly(1), .flags = kAnyTime | kFast, .categories = kConnectionCategory,
     .run = InCluster<ReadFromReplica<true>>, .summary = "Lets this client read from a replica in a cluster."},
    {.name = "readwrite", .arity = Exactly(1), .flags = kAnyTime | kFast, .categories = kConnectionCategory,
     .run = InCluster<ReadFromReplica<false>>, .summary = "Has it sent to the primary again."},
    Gossip("cluster|addslots", AtLeast(3), kAdmin | kStale),
    Gossip("cluster|addslotsrange", AtLeast(4), kAdmin | kStale),
    Gossip("cluster|bumpepoch", Exactly(2), kAdmin | kStale),
    Gossip("cluster|count-failure-reports", Exactly(3), kAdmin | kAnyTime),
    Gossip("cluster|delslots", AtLeast(3), kAdmin | kStale),
    Gossip("cluster|delslotsrange", AtLeast(4), kAdmin | kStale),
    Gossip("cluster|flushslots", Exactly(2), kAdmin | kStale),
    Gossip("cluster|forget", Exactly(3), kAdmin | kStale),
    Gossip("cluster|links", Exactly(2), kAnyTime),
    Gossip("cluster|meet", AtLeast(4), kAdmin | kStale),
    Gossip("cluster|migration", AtLeast(4), kAdmin | kStale),
    Gossip("cluster|replicate", Exactly(3), kAdmin | kStale),
    Gossip("cluster|reset", AtLeast(2), kAdmin | kNoScript | kStale),
    Gossip("cluster|set-config-epoch", Exactly(3), kAdmin | kStale),
    Gossip("cluster|setslot", AtLeast(4), kAdmin | kStale),
    Gossip("cluster|slot-stats", AtLeast(4), kAnyTime),
    Gossip("trimslots", AtLeast(5), kWrite, kKeyspaceCategory | kDangerousCategory),
};
// clang-format on

}  // namespace

CommandFamily ClusterCommands() { return {"cluster", 0, kClusterCommands}; }

}  // namespace scoria
