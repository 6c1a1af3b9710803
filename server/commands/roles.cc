#include "server/commands/roles.h"

#include <algorithm>

#include "base/numbers.h"
#include "server/commands/subsystems.h"
#include "server/config/config.h"
#include "server/exec/call.h"
#include "server/replication/replicas.h"
#include "server/replication/replication.h"
#include "storage/engine/store.h"

namespace scoria {
namespace {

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

// clang-format off
constexpr Command kRoleCommands[] = {
    {.name = "failover", .arity = AtLeast(1), .flags = kReplicationActs | kStale | kExclusive, .run = FailOver,
     .syntax = "[TO host port [FORCE]] [ABORT] [TIMEOUT milliseconds]",
     .summary = "Changes places with a replica, and loses no write."},
    {.name = "replicaof", .arity = Exactly(3), .flags = kReplicationActs | kStale, .run = ReplicaOf,
     .syntax = "<host port | NO ONE>", .summary = "Follows a Redis or a Scoria, or stops following."},
    {.name = "role", .arity = Exactly(1), .flags = kNoScript | kAnyTime | kFast,
     .categories = kAdminCategory | kDangerousCategory, .run = ShowRole,
     .summary = "Gives the server's primary, or its replicas."},
    {.name = "slaveof", .arity = Exactly(3), .flags = kReplicationActs | kStale, .run = ReplicaOf,
     .syntax = "<host port | NO ONE>", .summary = "The older name of REPLICAOF."},
};
// clang-format on

}  // namespace

std::string NextHost(Arguments& args) {
  const std::string_view host = args.Next();
  if (!IsHostName(host)) throw Error("Invalid host name");
  return std::string(host);
}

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

CommandFamily RoleCommands() { return {"server", 0, kRoleCommands}; }

}  // namespace scoria
