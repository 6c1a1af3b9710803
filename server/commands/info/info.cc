#include "server/commands/info/info.h"

#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "base/version.h"
#include "server/clients/clients.h"
#include "server/commands/common/modules.h"
#include "server/commands/info/report.h"
#include "server/commands/subsystems.h"
#include "server/config/live_config.h"
#include "server/config/setting.h"
#include "server/exec/call.h"
#include "server/replication/shutdown.h"
#include "server/stats/telemetry.h"
#include "storage/engine/store.h"

namespace scoria {
namespace {

void ServerSection(Report& report) {
  utsname system{};
  uname(&system);
  const int64_t uptime_s = (report.txn.now_ms() - report.runtime.store.opened_ms()) / 1000;
  std::error_code ignored;
  report.Add("redis_version", kRedisVersion);
  report.Add("redis_git_sha1", "00000000");  // What Redis says when it was not built from its repository.
  report.Add("redis_git_dirty", 0);
  report.Add("scoria_version", ScoriaVersion());
  report.Add("rocksdb_version", Store::EngineVersion());
  report.Add("redis_mode", report.config.cluster.enabled ? "cluster" : "standalone");
  report.Add("os", fmt::format("{} {} {}", system.sysname, system.release, system.machine));
  report.Add("arch_bits", 8 * sizeof(void*));
  report.Add("multiplexing_api", "epoll");
  report.Add("gcc_version", fmt::format("{}.{}.{}", __GNUC__, __GNUC_MINOR__, __GNUC_PATCHLEVEL__));
  report.Add("process_id", getpid());
  report.Add("process_supervised", report.config.supervised == Supervision::kSystemd ? "systemd" : "no");
  report.Add("run_id", report.runtime.subsystems.run_id);
  report.Add("tcp_port", report.config.port != 0 ? report.config.port : report.config.tls.port);
  report.Add("server_time_usec", report.txn.now_us());
  report.Add("uptime_in_seconds", uptime_s);
  report.Add("uptime_in_days", uptime_s / 86400);
  report.Add("hz", kHousekeepingsPerSecond);
  report.Add("configured_hz", FindSetting("hz")->value.print(report.config));
  report.Add("lru_clock", report.txn.now_ms() / 1000 % (1 << 24));
  if (const auto time_left = report.runtime.subsystems.shutdown.time_left()) {
    report.Add("shutdown_in_milliseconds", time_left->count());
  }
  report.Add("executable", std::filesystem::read_symlink("/proc/self/exe", ignored).string());
  report.Add("config_file", report.config.config_file);
}

void ClientsSection(Report& report) {
  const auto clients = report.runtime.clients.registry.All();
  size_t largest_input = 0;
  size_t largest_output = 0;
  for (const auto& client : clients) {
    largest_input = std::max(largest_input, client->input_bytes.load());
    largest_output = std::max(largest_output, client->outbox.bytes());
  }
  report.Add("connected_clients",
             std::ranges::count_if(clients, [](const auto& client) { return client->kind != ClientKind::kReplica; }));
  report.Add("cluster_connections", 0);  // Nodes talk as clients.
  report.Add("maxclients", report.config.maxclients);
  report.Add("client_recent_max_input_buffer", largest_input);
  report.Add("client_recent_max_output_buffer", largest_output);
  report.Add("blocked_clients", report.runtime.clients.blocked.size());
  report.Add("tracking_clients", report.runtime.clients.tracking.totals().clients);
  report.Add("clients_in_timeout_table", std::ranges::count_if(clients, [](const auto& client) {
               return client->state() == ClientState::kBlocked && client->blocked_until_ms != kNoDeadline;
             }));
  report.Add("pubsub_clients",
             std::ranges::count_if(clients, [](const auto& client) { return client->subscribed.load(); }));
  report.Add("watching_clients",
             std::ranges::count_if(clients, [](const auto& client) { return client->watched_keys > 0; }));
  report.Add("total_watched_keys", report.runtime.clients.watches.key_count());
  report.Add("total_blocking_keys", report.runtime.clients.blocked.key_count());
}

void StatsSection(Report& report) {
  report.Add("total_connections_received", Counter::kConnectionsAccepted);
  report.Add("total_commands_processed", report.runtime.telemetry.stats.commands());
  const Stats::Rates rates = report.runtime.telemetry.stats.rates();
  report.Add("instantaneous_ops_per_sec", rates.commands);
  report.AddRatio("instantaneous_input_kbps", rates.bytes_received, 1024);
  report.AddRatio("instantaneous_output_kbps", rates.bytes_sent, 1024);
  report.Add("total_net_input_bytes", Counter::kBytesReceived);
  report.Add("total_net_output_bytes", Counter::kBytesSent);
  report.Add("rejected_connections", Counter::kConnectionsRejected);
  report.Add("sync_full", Counter::kFullSyncs);
  report.Add("sync_partial_ok", Counter::kResumedSyncs);
  report.Add("sync_partial_err", Counter::kRefusedResumptions);
  report.Add("expired_subkeys", Counter::kExpiredMembers);
  report.Add("expired_keys", Counter::kExpiredKeys);
  report.Add("evicted_keys", Counter::kEvictedKeys);
  report.Add("evicted_clients", Counter::kEvictedClients);
  report.Add("keyspace_hits", Counter::kKeyHits);
  report.Add("keyspace_misses", Counter::kKeyMisses);
  report.Add("pubsub_channels", report.runtime.clients.pubsub.CountNames(Subscription::kChannel));
  report.Add("pubsub_patterns", report.runtime.clients.pubsub.CountNames(Subscription::kPattern));
  report.Add("pubsubshard_channels", report.runtime.clients.pubsub.CountNames(Subscription::kShard));
  const Tracking::Totals tracking = report.runtime.clients.tracking.totals();
  report.Add("tracking_total_keys", tracking.keys);
  report.Add("tracking_total_items", tracking.items);
  report.Add("tracking_total_prefixes", tracking.prefixes);
  report.Add("total_error_replies", Counter::kErrorReplies);
  report.Add("client_query_buffer_limit_disconnections", Counter::kInputLimitDisconnections);
  report.Add("client_output_buffer_limit_disconnections", Counter::kOutputLimitDisconnections);
  report.Add("acl_access_denied_auth", report.runtime.clients.denials.total(Denial::Reason::kAuth));
  report.Add("acl_access_denied_cmd", report.runtime.clients.denials.total(Denial::Reason::kCommand));
  report.Add("acl_access_denied_key", report.runtime.clients.denials.total(Denial::Reason::kKey));
  report.Add("acl_access_denied_channel", report.runtime.clients.denials.total(Denial::Reason::kChannel));
  report.AddZeros({"latest_fork_usec", "total_forks", "migrate_cached_sockets", "slave_expires_tracked_keys",
                   "expired_time_cap_reached_count", "active_defrag_hits", "active_defrag_misses",
                   "active_defrag_key_hits", "active_defrag_key_misses", "total_active_defrag_time",
                   "current_active_defrag_time"});
}

void ModulesSection(Report& report) {
  report.Add("module", fmt::format("name={},ver={},api=1,filters=0,usedby=[],using=[],options=[]", kJsonModule,
                                   kJsonModuleVersion));
}

void CpuSection(Report& report) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  report.Add("used_cpu_sys", fmt::format("{}.{:06}", usage.ru_stime.tv_sec, usage.ru_stime.tv_usec));
  report.Add("used_cpu_user", fmt::format("{}.{:06}", usage.ru_utime.tv_sec, usage.ru_utime.tv_usec));
  report.AddZeros({"used_cpu_sys_children", "used_cpu_user_children"});
}

void CommandStatsSection(Report& report) {
  for (const CommandEntry& command : AllCommands()) {
    const CommandTotals totals = report.runtime.telemetry.stats.TotalsOf(command);
    const uint64_t calls = totals.latency.total();
    if (calls + totals.rejected == 0) continue;
    report.Add(fmt::format("cmdstat_{}", command.name),
               fmt::format("calls={},usec={},usec_per_call={:.2f},rejected_calls={},failed_calls={}", calls,
                           totals.duration_us, static_cast<double>(totals.duration_us) / std::max<uint64_t>(calls, 1),
                           totals.rejected, totals.failed));
  }
}

void ErrorStatsSection(Report& report) {
  for (const auto& [code, count] : report.runtime.telemetry.stats.ErrorsByCode()) {
    report.Add("errorstat_" + code, fmt::format("count={}", count));
  }
}

void LatencyStatsSection(Report& report) {
  for (const CommandEntry& command : AllCommands()) {
    const LatencyHistogram latency = report.runtime.telemetry.stats.TotalsOf(command).latency;
    if (latency.total() == 0) continue;
    std::string percentiles;
    for (const double percent : report.config.latency_percentiles) {
      percentiles +=
          fmt::format("{}p{}={}.000", percentiles.empty() ? "" : ",", percent, latency.PercentileUs(percent));
    }
    report.Add(fmt::format("latency_percentiles_usec_{}", command.name), percentiles);
  }
}

void KeyspaceSection(Report& report) {
  for (DbIndex db = 0; db < report.txn.databases(); ++db) {
    // The counts in the log can be shown at once, even while writes are stalled.
    const KeyCounts counts = report.follows_own_writes ? report.txn.Counts(db) : report.runtime.store.LoggedCounts(db);
    if (counts.keys == 0) continue;
    const int64_t mean_deadline_ms =
        counts.keys_with_deadline == 0 ? 0 : static_cast<int64_t>(counts.deadline_sum_ms / counts.keys_with_deadline);
    report.Add(fmt::format("db{}", db),
               fmt::format("keys={},expires={},avg_ttl={}", counts.keys, counts.keys_with_deadline,
                           std::max<int64_t>(mean_deadline_ms - report.txn.now_ms(), 0)));
  }
}

struct Section {
  std::string_view title;
  void (*write)(Report&);
  bool is_usual = true;
};

constexpr Section kSections[] = {
    {"Server", ServerSection},
    {"Clients", ClientsSection},
    {"Memory", MemorySection},
    {"Persistence", PersistenceSection},
    {"Storage", StorageSection},
    {"Stats", StatsSection},
    {"Replication", ReplicationSection},
    {"CPU", CpuSection},
    {"Modules", ModulesSection},
    {"Commandstats", CommandStatsSection, false},
    {"Errorstats", ErrorStatsSection},
    {"Latencystats", LatencyStatsSection, false},
    {"Cluster", [](Report& report) { report.Add("cluster_enabled", int{report.config.cluster.enabled}); }},
    {"Keyspace", KeyspaceSection},
};

}  // namespace

std::string InfoText(Call& call, Request sections) {
  const auto named = [&](std::string_view name) {
    return std::ranges::any_of(sections, [&](std::string_view word) { return EqualsIgnoringCase(word, name); });
  };
  const bool all = named("all") || named("everything");
  const bool usual = sections.empty() || named("default");
  const std::shared_ptr<const Config> config = call.runtime.config.Get();
  Report report{.runtime = call.runtime,
                .txn = call.txn,
                .config = *config,
                .follows_own_writes = call.is_nested() || call.client.last_group > call.runtime.store.log().logged()};
  for (const Section& section : kSections) {
    if (!all && !(usual && section.is_usual) && !named(section.title)) continue;
    report.text += fmt::format("{}# {}\r\n", report.text.empty() ? "" : "\r\n", section.title);
    section.write(report);
  }
  return report.text;
}

}  // namespace scoria
