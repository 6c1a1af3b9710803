#include "server/exec/admission.h"

#include "server/access/denial_log.h"
#include "server/access/user.h"
#include "server/app/server.h"
#include "server/clients/client.h"
#include "server/clients/description.h"
#include "server/config/live_config.h"
#include "server/exec/multi.h"
#include "server/replication/replicas.h"
#include "server/replication/replication.h"
#include "server/scripting/running_scripts.h"
#include "storage/engine/store.h"

namespace scoria {
namespace {

void CheckPermissions(Server& server, Client& client, const CommandEntry& command, Request request, Origin origin) {
  const std::shared_ptr<const User> user = client.user();
  const std::optional<Denial> denial = user->Check(command, request);
  if (!denial) return;
  RecordDenial(server, client, *denial, user->name(), origin);
  const std::string reason = DescribeDenial(*denial, user->name(), /*in_detail=*/false);
  if (origin == Origin::kScript) throw Error("ACL failure in script: {}", reason);
  throw CommandError("NOPERM " + reason);
}

// The rules for what a connection in some state may send.
void CheckConnectionState(Server& server, const Client& client, const CommandEntry& command) {
  if (client.subscribed && client.session.load().protocol == Protocol::kResp2 && !command.has(kWhileSubscribed)) {
    throw Error(
        "Can't execute '{}': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context",
        command.name);
  }
  if (client.monitoring && command.has(kReadOnly | kWrite | kMayWrite)) {
    throw Error("Replica can't interact with the keyspace");
  }
  if (!command.has(kAllowBusy)) server.running_scripts().ThrowIfBusy();
}

}  // namespace

void Admit(Server& server, const Config& config, Client& client, const CommandEntry& command, Request request,
           Origin origin) {
  if (!command.accepts(request.size())) throw ArityError(command.name);
  const bool from_client = origin == Origin::kClient;
  if (from_client && !client.authenticated && !command.has(kNoAuth))
    throw CommandError("NOAUTH Authentication required.");
  if (from_client && client.multi.open && command.has(kNoMulti))
    throw Error("Command not allowed inside a transaction");
  if (!client.unrestricted()) CheckPermissions(server, client, command, request, origin);
  if (!from_client) return;
  CheckConnectionState(server, client, command);
  const uint32_t flags = IsExec(command) ? client.multi.flags : command.flags;
  if (flags & kWrite) CheckMayWrite(server, config);
  if (flags & kGrows) CheckRoom(server);
  if (!config.replication.serves_stale_data && !command.has(kStale) && server.replication().is_cut_off()) {
    throw CommandError("MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'.");
  }
}

void CheckMayWrite(Server& server, const Config& config) {
  if (server.store().is_replica()) throw ReadOnlyError();
  const ReplicationConfig& settings = config.replication;
  if (settings.min_replicas > 0 && settings.max_lag_s > 0 && server.replicas().good() < settings.min_replicas) {
    throw CommandError("NOREPLICAS Not enough good replicas to write.");
  }
}

void CheckRoom(Server& server, Room least) {
  const Room room = server.store().room();
  if (room <= least) return;
  throw CommandError(room == Room::kOverLimit ? "OOM command not allowed when used disk > 'maxdisk'."
                                              : "OOM command not allowed when the disk is nearly full.");
}

void RecordDenial(Server& server, const Client& client, Denial denial, std::string_view username, Origin origin) {
  server.denial_log().Record({.denial = std::move(denial),
                              .context = origin == Origin::kScript ? "lua"
                                         : client.multi.open       ? "multi"
                                                                   : "toplevel",
                              .username = std::string(username),
                              .client_info = DescribeClient(server, client),
                              .updated_ms = server.NowMs()},
                             server.config().Get()->acllog_max_len);
}

std::string DescribeDenial(const Denial& denial, std::string_view username, bool in_detail) {
  if (denial.reason == Denial::Reason::kCommand) {
    return fmt::format("User {} has no permissions to run the '{}' command", username, denial.object);
  }
  const char* const noun = denial.reason == Denial::Reason::kKey ? "key" : "channel";
  if (!in_detail) return fmt::format("No permissions to access a {}", noun);
  return fmt::format("User {} has no permissions to access the '{}' {}", username, denial.object, noun);
}

}  // namespace scoria
