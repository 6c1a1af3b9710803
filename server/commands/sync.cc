// What a replica sends its primary, to introduce itself and to start the stream.
#include "base/numbers.h"
#include "encoding/handshake.h"
#include "server/commands/cluster/handlers.h"
#include "server/commands/roles.h"
#include "server/commands/subsystems.h"
#include "server/config/config.h"
#include "server/replication/replicas.h"
#include "server/topology/routes.h"
#include "storage/engine/store.h"

namespace scoria {
namespace {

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

// clang-format off
constexpr Command kSyncCommands[] = {
    {.name = "psync", .arity = AtLeast(3), .flags = kReplicationActs | kNoMulti, .run = PartialSync, .syntax = "id offset",
     .summary = "Starts the stream to a replica."},
    {.name = "replconf", .arity = AtLeast(1), .flags = kReplicationActs | kAnyTime | kAllowBusy, .replay = Replay::kIgnored,
     .run = ReplConf,
     .syntax = "[name value ...]", .summary = "Tells the primary about a replica."},
    {.name = "sync", .arity = Exactly(1), .flags = kReplicationActs | kNoMulti, .run = Sync,
     .summary = "Sends the data as an RDB file, and then every write as a command."},
};
// clang-format on

}  // namespace

CommandFamily SyncCommands() { return {"server", 0, kSyncCommands}; }

}  // namespace scoria
