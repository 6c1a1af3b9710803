#include "server/replication/replication.h"

#include <algorithm>

#include "base/numbers.h"
#include "encoding/handshake.h"
#include "server/app/server.h"
#include "server/config/live_config.h"
#include "server/exec/call.h"
#include "server/replication/failover.h"
#include "server/replication/replicas.h"
#include "storage/engine/store.h"

namespace scoria {
namespace {

std::string NextHost(Arguments& args) {
  const std::string_view host = args.Next();
  if (!IsHostName(host)) throw Error("Invalid host name");
  return std::string(host);
}

void ReplicaOf(Call& call) {
  std::optional<Address> primary;
  if (!EqualsIgnoringCase(call.request[1], "NO") || !EqualsIgnoringCase(call.request[2], "ONE")) {
    primary = {NextHost(call.args), ToInt64In(call.args.Next(), 0, UINT16_MAX, "Invalid master port")};
  }
  if (call.server.failover().state() != Failover::State::kNone)
    throw Error("REPLICAOF not allowed while failing over.");
  const std::optional<LinkStatus> link = call.server.replication().link();
  const bool has_stopped = link && link->stage == LinkStatus::Stage::kFailed;
  if (primary == call.server.config().Get()->replication.primary && !has_stopped) {
    return call.reply.Status(primary ? "OK Already connected to specified master" : "OK");
  }
  call.txn.RequireGate();
  // A CONFIG REWRITE later in the same MULTI must see the setting, and any write in it must commit in the old role.
  call.server.Reconfigure([&](Config& config) { config.replication.primary = primary; });
  call.AfterReply([&replication = call.server.replication()] { replication.ObeySettings(); });
  call.reply.Ok();
}

void ShowRole(Call& call) {
  constexpr std::string_view kStages[] = {"connect", "connecting", "sync", "connected", "connect"};
  Reply& reply = call.reply;
  const auto offset = static_cast<int64_t>(call.server.replication().position().offset);
  if (const std::optional<LinkStatus> link = call.server.replication().link()) {
    reply.Array(5);
    reply.Bulk("slave");
    reply.Field(link->primary.host, link->primary.port);
    return reply.Field(kStages[static_cast<size_t>(link->stage)], link->stage == LinkStatus::Stage::kUp ? offset : -1);
  }
  std::vector<ReplicaStatus> replicas = call.server.replicas().statuses();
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
  if (theirs->format_version != kFormatVersion) {
    throw Error("the primary keeps format {}, and the replica format {}", kFormatVersion, theirs->format_version);
  }
  if (theirs->databases != call.txn.databases()) {
    throw Error("'databases' is {} on the primary, and {} on the replica", call.txn.databases(), theirs->databases);
  }
}

void ReplConf(Call& call) {
  Arguments& args = call.args;
  if (args.size() % 2 != 0) throw SyntaxError();
  if (args.Accept("ACK")) {  // Which gets no reply.
    const uint64_t logged = ParseUint64(args.Next()).value_or(0);
    const uint64_t synced = args.Accept("FACK") ? ParseUint64(args.Next()).value_or(0) : 0;
    return call.server.replicas().Acknowledge(call.client, logged, synced);
  }
  Greeting& greeting = call.client.greeting;
  while (!args.empty()) {
    if (args.Accept("GETACK")) return;
    if (args.Accept("LISTENING-PORT")) {
      greeting.address.port = args.NextInt64();
    } else if (args.Accept("IP-ADDRESS")) {
      greeting.address.host = NextHost(args);
    } else if (args.Accept("CAPA")) {
      greeting.takes_end_mark |= EqualsIgnoringCase(args.Next(), "eof");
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

CommandError CannotFollowError() {
  return Error("only Scoria can follow Scoria. To move the data to Redis, use redis-cli --rdb, from 6.2 on");
}

void Sync(Call& call) {
  if (call.client.kind != ClientKind::kNormal) return;
  if (!call.client.greeting.wants_only_file || !call.client.greeting.takes_end_mark) throw CannotFollowError();
  call.AfterReply([&replicas = call.server.replicas(), &client = call.client] { replicas.SendRdbFile(client); });
}

void PartialSync(Call& call) {
  if (call.client.kind != ClientKind::kNormal) return;
  if (!call.client.greeting.is_scoria) throw CannotFollowError();
  if (call.server.replication().is_cut_off()) {
    throw CommandError("NOMASTERLINK Can't SYNC while not connected with my master");
  }
  std::string id(Excerpt(call.args.Next()));
  const uint64_t offset = ToNonNegative(call.args.Next());
  call.AfterReply([&replicas = call.server.replicas(), &client = call.client, id = std::move(id), offset] {
    replicas.Attach(client, id, offset);
  });
}

// [TO host port [FORCE]] [TIMEOUT milliseconds]
Failover::Terms ParseFailoverTerms(Arguments& args) {
  Failover::Terms terms;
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
  Failover& failover = call.server.failover();
  if (call.args.size() == 1 && call.args.Accept("ABORT")) {
    if (failover.state() == Failover::State::kNone) throw Error("No failover in progress.");
    failover.Abort();
    if (!call.is_nested()) failover.Join();  // It may be waiting for the gate, which a MULTI holds.
    return call.reply.Ok();
  }
  const Failover::Terms terms = ParseFailoverTerms(call.args);
  const std::vector<ReplicaStatus> replicas = call.server.replicas().statuses();
  if (call.server.store().is_replica()) throw Error("FAILOVER is not valid when server is a replica.");
  if (replicas.empty()) throw Error("FAILOVER requires connected replicas.");
  if (terms.force && (terms.timeout_ms == 0 || !terms.target)) {
    throw Error("FAILOVER with force option requires both a timeout and target HOST and IP.");
  }
  if (terms.target) {
    const auto target = std::ranges::find(replicas, *terms.target, &ReplicaStatus::address);
    if (target == replicas.end()) throw Error("FAILOVER target HOST and PORT is not a replica.");
    if (!target->online) throw Error("FAILOVER target replica is not online.");
  }
  if (!failover.Start(terms)) throw Error("FAILOVER already in progress.");
  call.reply.Ok();
}

constexpr uint32_t kActs = kAdmin | kNoScript | kUnrepeatable;

// clang-format off
constexpr Command kCommands[] = {
    {.name = "failover", .arity = AtLeast(1), .flags = kActs | kStale | kOnWorker, .run = FailOver,
     .syntax = "[TO host port [FORCE]] [ABORT] [TIMEOUT milliseconds]",
     .summary = "Changes places with a replica, and loses no write."},
    {.name = "psync", .arity = AtLeast(3), .flags = kActs | kNoMulti, .run = PartialSync, .syntax = "id offset",
     .summary = "Starts the stream to a replica."},
    {.name = "replconf", .arity = AtLeast(1), .flags = kActs | kAnyTime | kAllowBusy, .run = ReplConf,
     .syntax = "[name value ...]", .summary = "Tells the primary about a replica."},
    {.name = "replicaof", .arity = Exactly(3), .flags = kActs | kStale, .run = ReplicaOf,
     .syntax = "<host port | NO ONE>", .summary = "Follows a Redis or a Scoria, or stops following."},
    {.name = "role", .arity = Exactly(1), .flags = kNoScript | kAnyTime | kFast,
     .categories = kAdminCategory | kDangerousCategory, .run = ShowRole,
     .summary = "Gives the server's primary, or its replicas."},
    {.name = "slaveof", .arity = Exactly(3), .flags = kActs | kStale, .run = ReplicaOf,
     .syntax = "<host port | NO ONE>", .summary = "The older name of REPLICAOF."},
    {.name = "sync", .arity = Exactly(1), .flags = kActs | kNoMulti, .run = Sync,
     .summary = "Sends the data as an RDB file, for `redis-cli --rdb`."},
};
// clang-format on

}  // namespace

CommandFamily ReplicationCommands() { return {"server", 0, kCommands}; }

}  // namespace scoria
