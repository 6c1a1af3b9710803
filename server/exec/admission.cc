#include "server/exec/admission.h"

#include "server/clients/clients.h"
#include "server/config/live_config.h"
#include "server/exec/routing.h"
#include "server/exec/running_scripts.h"
#include "storage/engine/store.h"

namespace scoria {
namespace {

void CheckPermissions(const Runtime& runtime, Client& client, const Applicant& applicant) {
  const std::shared_ptr<const User> user = client.user();
  const std::optional<Denial> denial = user->Check(applicant.command, applicant.request);
  if (!denial) return;
  RecordDenial(runtime, client, *denial, user->name(), applicant.origin);
  const std::string reason = DescribeDenial(*denial, user->name(), /*in_detail=*/false);
  if (applicant.origin == Origin::kScript) throw Error("ACL failure in script: {}", reason);
  throw CommandError("NOPERM " + reason);
}

// The rules for what a connection in some state may send.
void CheckConnectionState(const Runtime& runtime, const Client& client, const CommandEntry& command) {
  if (client.subscribed && client.session.load().protocol == Protocol::kResp2 && !command.has(kWhileSubscribed)) {
    throw Error(
        "Can't execute '{}': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context",
        command.name);
  }
  if (client.monitoring && command.has(kReadOnly | kAnyWrite)) throw Error("Replica can't interact with the keyspace");
  if (!command.has(kAllowBusy)) runtime.running_scripts.ThrowIfBusy();
}

void CheckWrite(const Runtime& runtime, const Config& config, const Applicant& applicant) {
  const uint32_t demands = applicant.demands;
  if (applicant.in_read_only_script && applicant.command.has(kAnyWrite)) {
    throw Error("Write commands are not allowed from read-only scripts.");
  }
  if (((demands | applicant.command.flags) & kWrite) && runtime.store.is_replica()) {
    throw CommandError("READONLY You can't write against a read only replica.");
  }
  const ReplicationConfig& settings = config.replication;
  if ((demands & kWrite) && settings.max_lag_s > 0 && runtime.replication.good_replicas < settings.min_replicas) {
    throw CommandError("NOREPLICAS Not enough good replicas to write.");
  }
  if (const Room room = runtime.store.headroom().room(); (demands & kGrows) && room > applicant.least_room) {
    throw CommandError(room == Room::kOverLimit ? "OOM command not allowed when used disk > 'maxdisk'."
                                                : "OOM command not allowed when the disk is nearly full.");
  }
}

// Redis loads in moments, but a first sync can fail for days, so the commands that would mend it are let through.
void CheckDataIsThere(const Runtime& runtime, const Config& config, const CommandEntry& command) {
  if (!command.has(kStale)) RefuseIfStale(runtime, config);
  if (runtime.replication.loading && !command.has(kLoading | kAdmin)) {
    throw CommandError("LOADING Redis is loading the dataset in memory");
  }
}

}  // namespace

// A queue that cannot be run twice must not find out half way that a script in it has to wait.
uint32_t DemandsOf(const Client& client, const CommandEntry& command) {
  if (!command.has(kRunsQueue)) return command.flags;
  const uint32_t flags = client.multi.flags;
  return (flags & kScripted) && (flags & kUnrepeatable) ? flags | kMayWrite : flags;
}

void Admit(const Runtime& runtime, const Config& config, Pause::Ends pause, Client& client,
           const Applicant& applicant) {
  const CommandEntry& command = applicant.command;
  const bool from_client = applicant.origin == Origin::kClient;
  if (from_client && !client.authenticated && !command.has(kNoAuth))
    throw CommandError("NOAUTH Authentication required.");
  if (from_client && client.multi.open && command.has(kNoMulti))
    throw Error("Command not allowed inside a transaction");
  if (!client.unrestricted()) CheckPermissions(runtime, client, applicant);
  if (from_client) CheckConnectionState(runtime, client, command);
  if (config.cluster.enabled) CheckRoute(runtime, config, client, applicant);
  CheckWrite(runtime, config, applicant);
  if (from_client || applicant.origin == Origin::kScript) CheckDataIsThere(runtime, config, command);

  const int64_t until_ms = applicant.demands & (kWrite | kMayWrite) ? pause.writes_ms : pause.reads_ms;
  if (until_ms != 0 && client.kind != ClientKind::kReplica) throw Paused{until_ms};
}

void RefuseIfStale(const Runtime& runtime, const Config& config) {
  if (!runtime.replication.cut_off || config.replication.serves_stale_data) return;
  throw CommandError("MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'.");
}

void RecordDenial(const Runtime& runtime, const Client& client, Denial denial, std::string_view username,
                  Origin origin) {
  const int64_t now_ms = runtime.NowMs();
  runtime.clients.denials.Record({.denial = std::move(denial),
                                  .context = origin == Origin::kScript ? "lua"
                                             : client.multi.open       ? "multi"
                                                                       : "toplevel",
                                  .username = std::string(username),
                                  .client_info = runtime.clients.Describe(client, now_ms),
                                  .updated_ms = now_ms},
                                 runtime.config.Get()->acllog_max_len);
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
