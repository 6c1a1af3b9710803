#include "server/replication/replication.h"

#include <algorithm>

#include "base/numbers.h"
#include "encoding/handshake.h"
#include "server/commands/cluster/handlers.h"
#include "server/commands/subsystems.h"
#include "server/config/config.h"
#include "server/exec/call.h"
#include "server/replication/replicas.h"
#include "server/topology/routes.h"
#include "storage/engine/store.h"

namespace scoria {
namespace {

std::string NextHost(Arguments& args) {
  const std::string_view host = args.Next();
  if (!IsHostName(host)) throw Error("Invalid host name");
  return std::string(host);
}

void Follow(Call& call, const std::optional<Address>& primary) {
  call.txn.RequireGate();
  Replication& replication = call.subsystems().replication;
  replication.Choose(primary);
  call.Finally([&replication, &gate = call.txn] { replication.FollowChoice(gate); });
}

void ReplicaOf(Call& call) {
  if (call.config.cluster.enabled) throw Error("REPLICAOF not allowed in cluster mode.");
  std::optional<Address> primary;
  if (!EqualsIgnoringCase(call.request[1], "NO") || !EqualsIgnoringCase(call.request[2], "ONE")) {
    primary = {NextHost(call.args), ToInt64In(call.args.Next(), 0, UINT16_MAX, "Invalid master port")};
  }
  Replication& replication = call.subsystems().replication;
  const Replication::State state = replication.state();
  if (state == Replication::State::kWaiting || state == Replication::State::kAsking) {
    throw Error("REPLICAOF not allowed while failing over.");
  }
  const std::optional<LinkStatus> link = replication.link();
  const bool is_stuck = state == Replication::State::kUnsure || (link && link->stage == LinkStatus::Stage::kFailed);
  if (primary == replication.primary() && !is_stuck) {
    return call.reply.Status(primary ? "OK Already connected to specified master" : "OK");
  }
  Follow(call, primary);
  call.reply.Ok();
}

void ShowRole(Call& call) {
  constexpr std::string_view kStages[] = {"connect", "connecting", "sync", "connected", "connect"};
  Reply& reply = call.reply;
  const auto offset = static_cast<int64_t>(call.subsystems().replication.position().offset);
  if (const std::optional<LinkStatus> link = call.subsystems().replication.link()) {
    reply.Array(5);
    reply.Bulk("slave");
    reply.Field(link->primary.host, link->primary.port);
    return reply.Field(kStages[static_cast<size_t>(link->stage)], link->stage == LinkStatus::Stage::kUp ? offset : -1);
  }
  std::vector<ReplicaStatus> replicas = call.subsystems().replicas.statuses();
  std::erase_if(replicas, [](const ReplicaStatus& replica) { return !replica.online; });
  reply.Array(3);
  reply.Field("master", offset);
  reply.Array(replicas.size());
  for (const ReplicaStatus& replica : replicas) {
    reply.BulkArray(
        std::array{replica.address.host, std::to_string(replica.address.port), std::to_string(replica.logged)});
  }
}

void CheckHandshake(const Call& call, std::string_view bytes) {
  const std::optional<Handshake> theirs = Handshake::Decode(bytes);
  if (!theirs) throw SyntaxError();
  if (theirs->oldest_format > kFormatVersion) {
    throw Error("the primary keeps format {}, and the replica opens none before {}", kFormatVersion,
                theirs->oldest_format);
  }
  if (theirs->record_version < kRecordVersion) {
    throw Error("the primary is a newer release of Scoria than the replica. Upgrade the replica");
  }
  if (theirs->databases != call.txn.databases()) {
    throw Error("'databases' is {} on the primary, and {} on the replica", call.txn.databases(), theirs->databases);
  }
  // A full sync replaces all that a replica has, and the server that it finds at an address may be new, or behind.
  const Routes& routes = call.runtime.routes;
  if (theirs->shard_id != routes.shard_id() || (call.config.cluster.uses_etcd() && !routes.leads())) {
    throw Error("this server is not the primary of the replica's shard");
  }
}

// REPLCONF takeover era OFFSET offset. A primary that is failing over sends it, and has stopped taking writes. It asks
// again if it hears nothing, so the answer of a server that is a primary already is yes.
void TakeOver(Call& call) {
  const auto era = call.args.Next();
  if (!call.args.Accept("OFFSET", 1)) throw SyntaxError();
  const uint64_t offset = ToNonNegative(call.args.Next());
  call.args.ExpectEnd();
  call.txn.RequireGate();
  if (call.txn.store().is_replica()) {
    call.txn.store().log().WaitUntilAllApplied();
    const ReplicationPosition ours = call.subsystems().replication.position();
    if (ours.id != era || ours.offset < offset) throw Error("this replica does not have all of the primary's writes");
    Follow(call, std::nullopt);
  }
  call.reply.Ok();
}

void ReplConf(Call& call) {
  Arguments& args = call.args;
  if (args.Accept("CLUSTER")) return AnswerPeer(call);
  if (args.size() % 2 != 0) throw SyntaxError();
  if (args.Accept("ACK")) {  // Which gets no reply.
    const uint64_t logged = ParseUint64(args.Next()).value_or(0);
    const uint64_t synced = args.Accept("FACK") ? ParseUint64(args.Next()).value_or(0) : 0;
    return call.subsystems().replicas.Acknowledge(call.client, logged, synced);
  }
  if (!call.config.cluster.enabled && args.Accept("TAKEOVER")) return TakeOver(call);
  Greeting& greeting = call.client.greeting;
  while (!args.empty()) {
    if (args.Accept("GETACK")) return;
    if (args.Accept("LISTENING-PORT")) {
      greeting.address.port = args.NextInt64();
    } else if (args.Accept("IP-ADDRESS")) {
      greeting.address.host = NextHost(args);
    } else if (args.Accept("CAPA")) {
      const std::string_view capability = args.Next();
      greeting.takes_end_mark |= EqualsIgnoringCase(capability, "eof");
      greeting.is_redis_8 |= EqualsIgnoringCase(capability, "rdb-channel-repl");
    } else if (args.Accept("VERSION")) {
      const std::string_view version = args.Next();
      greeting.valkey_version =
          ToInt64In(version.substr(0, version.find('.')), 1, UINT8_MAX, "Unrecognized version format");
    } else if (args.Accept("RDB-NO-COMPRESS") || args.Accept("RDB-NO-CHECKSUM")) {
      args.Next();  // Nothing is compressed, and a checksum does no harm.
    } else if (args.Accept("RDB-FILTER-ONLY")) {
      const std::string_view part = args.Next();
      // `redis-cli --replica` names no part, so as to get to the commands. It is sent the smallest file that we write.
      if (!part.empty() && !EqualsIgnoringCase(part, "functions"))
        throw Error("Unsupported rdb-filter-only option: {}", Excerpt(part));
      greeting.wants_only_functions = true;
    } else if (args.Accept("RDB-ONLY")) {
      greeting.wants_only_file = ToInt64In(args.Next(), 0, 1) == 1;
    } else if (args.Accept("SCORIA")) {
      CheckHandshake(call, args.Next());
      greeting.is_scoria = true;
    } else {
      throw Error("Unrecognized REPLCONF option: {}", Excerpt(args.Next()));
    }
  }
  call.reply.Ok();
}

void ThrowIfCutOff(const Call& call) {
  if (call.runtime.replication.cut_off)
    throw CommandError("NOMASTERLINK Can't SYNC while not connected with my master");
}

void AttachRedis(Call& call, RedisSync sync) {
  call.txn.RequireGate();
  ThrowIfCutOff(call);
  if (call.txn.store().role() == Role::kMirror) {
    throw Error("a replica of Scoria has rows, and no commands to pass on to a Redis. Follow its primary instead");
  }
  sync.greeting = call.client.greeting;
  call.AfterReply([&replicas = call.subsystems().replicas, &client = call.client, sync = std::move(sync)] {
    replicas.AttachRedis(client, sync);
  });
}

void Sync(Call& call) {
  if (call.client.kind != ClientKind::kNormal) return;
  if (!call.client.greeting.wants_only_file) return AttachRedis(call, {});
  call.AfterReply([&replicas = call.subsystems().replicas, &client = call.client] { replicas.SendRdbFile(client); });
}

void PartialSync(Call& call) {
  if (call.client.kind != ClientKind::kNormal) return;
  std::string id(Excerpt(call.args.Next()));
  if (!call.client.greeting.is_scoria) {
    // A Redis names the first byte that it wants, counting from 1; or -1.
    const uint64_t offset = static_cast<uint64_t>(call.args.NextInt64()) - 1;
    if (call.args.Accept("FAILOVER")) throw Error("Scoria cannot take over through FAILOVER. Use REPLICAOF NO ONE");
    return AttachRedis(call, {.is_psync = true, .id = std::move(id), .offset = offset});
  }
  ThrowIfCutOff(call);
  const uint64_t offset = ToNonNegative(call.args.Next());
  call.AfterReply([&replicas = call.subsystems().replicas, &client = call.client, id = std::move(id), offset] {
    replicas.Attach(client, id, offset);
  });
}

// [TO host port [FORCE]] [TIMEOUT milliseconds]
FailoverTerms ParseFailoverTerms(Arguments& args) {
  FailoverTerms terms;
  while (!args.empty()) {
    if (terms.timeout_ms == 0 && args.Accept("TIMEOUT", 1)) {
      terms.timeout_ms = args.NextInt64();
      if (terms.timeout_ms <= 0) throw Error("FAILOVER timeout must be greater than 0");
    } else if (!terms.target && args.Accept("TO", 2)) {
      terms.target = {std::string(args.Next()), args.NextInt64()};
    } else if (!terms.force && args.Accept("FORCE")) {
      terms.force = true;
    } else {
      throw SyntaxError();
    }
  }
  return terms;
}

void FailOver(Call& call) {
  if (call.config.cluster.enabled)
    throw Error("FAILOVER not allowed in cluster mode. Use CLUSTER FAILOVER command instead.");
  Replication& replication = call.subsystems().replication;
  const Replication::State state = replication.state();
  const bool is_under_way = state != Replication::State::kPrimary && state != Replication::State::kReplica;
  if (call.args.size() == 1 && call.args.Accept("ABORT")) {
    if (!is_under_way) throw Error("No failover in progress.");
    // It takes effect at once, since the reply depends on it. No write can be waiting to commit: they are all held.
    if (replication.AbortFailover(call.txn)) return call.reply.Ok();
    throw Error("the replica may have become the primary already. If it certainly has not, use REPLICAOF NO ONE");
  }
  if (is_under_way) throw Error("FAILOVER already in progress.");
  const FailoverTerms terms = ParseFailoverTerms(call.args);
  std::vector<ReplicaStatus> replicas = call.subsystems().replicas.statuses();
  if (call.runtime.store.is_replica()) throw Error("FAILOVER is not valid when server is a replica.");
  if (replicas.empty()) throw Error("FAILOVER requires connected replicas.");
  std::erase_if(replicas, [](const ReplicaStatus& replica) { return replica.is_redis; });
  if (replicas.empty()) throw Error("FAILOVER requires a replica that is a Scoria.");
  if (terms.force && (terms.timeout_ms == 0 || !terms.target)) {
    throw Error("FAILOVER with force option requires both a timeout and target HOST and IP.");
  }
  if (terms.target) {
    const auto target = std::ranges::find(replicas, *terms.target, &ReplicaStatus::address);
    if (target == replicas.end()) throw Error("FAILOVER target HOST and PORT is not a replica.");
    if (!target->online) throw Error("FAILOVER target replica is not online.");
  }
  call.AfterReply([&replication, terms, &gate = call.txn] {
    if (replication.state() == Replication::State::kPrimary) replication.BeginFailover(terms, gate);
  });
  call.reply.Ok();
}

constexpr uint32_t kReplicationActs = kAdmin | kNoScript | kUnrepeatable;

// clang-format off
constexpr Command kReplicationCommands[] = {
    {.name = "failover", .arity = AtLeast(1), .flags = kReplicationActs | kStale | kExclusive, .run = FailOver,
     .syntax = "[TO host port [FORCE]] [ABORT] [TIMEOUT milliseconds]",
     .summary = "Changes places with a replica, and loses no write."},
    {.name = "psync", .arity = AtLeast(3), .flags = kReplicationActs | kNoMulti, .run = PartialSync, .syntax = "id offset",
     .summary = "Starts the stream to a replica."},
    {.name = "replconf", .arity = AtLeast(1), .flags = kReplicationActs | kAnyTime | kAllowBusy, .replay = Replay::kIgnored,
     .run = ReplConf,
     .syntax = "[name value ...]", .summary = "Tells the primary about a replica."},
    {.name = "replicaof", .arity = Exactly(3), .flags = kReplicationActs | kStale, .run = ReplicaOf,
     .syntax = "<host port | NO ONE>", .summary = "Follows a Redis or a Scoria, or stops following."},
    {.name = "role", .arity = Exactly(1), .flags = kNoScript | kAnyTime | kFast,
     .categories = kAdminCategory | kDangerousCategory, .run = ShowRole,
     .summary = "Gives the server's primary, or its replicas."},
    {.name = "slaveof", .arity = Exactly(3), .flags = kReplicationActs | kStale, .run = ReplicaOf,
     .syntax = "<host port | NO ONE>", .summary = "The older name of REPLICAOF."},
    {.name = "sync", .arity = Exactly(1), .flags = kReplicationActs | kNoMulti, .run = Sync,
     .summary = "Sends the data as an RDB file, and then every write as a command."},
};
// clang-format on

}  // namespace

CommandFamily ReplicationCommands() { return {"server", 0, kReplicationCommands}; }

}  // namespace scoria
