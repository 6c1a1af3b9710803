#include "server/observe/info.h"

#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "encoding/text.h"
#include "server/access/denial_log.h"
#include "server/clients/blocked_clients.h"
#include "server/clients/pubsub.h"
#include "server/clients/tracking.h"
#include "server/clients/watches.h"
#include "server/config/live_config.h"
#include "server/config/setting.h"
#include "server/dispatch/call.h"
#include "server/observe/stats.h"
#include "server/replication/failover.h"
#include "server/replication/replicas.h"
#include "server/replication/replication.h"
#include "server/saver.h"
#include "server/scripting/scripts.h"
#include "server/server.h"
#include "server/system.h"
#include "server/version.h"
#include "storage/backup/scheduled_backups.h"
#include "storage/maintenance/space_monitor.h"
#include "storage/store.h"

namespace scoria {
namespace {

struct Report {
  Server& server;
  Transaction& txn;
  const Config& config;
  bool follows_own_writes;
  std::string text;

  // No value can start a line of its own.
  template <typename Value>
  void Add(std::string_view name, const Value& value) {
    std::string line = fmt::format("{}:{}", name, value);
    std::ranges::replace_if(
        line, [](char c) { return c == '\r' || c == '\n'; }, ' ');
    text += line + "\r\n";
  }

  void Add(std::string_view name, Counter counter) { Add(name, server.stats().Get(counter)); }

  void AddRatio(std::string_view name, uint64_t dividend, uint64_t divisor) {
    Add(name,
        fmt::format("{:.4f}", static_cast<double>(dividend) / static_cast<double>(std::max<uint64_t>(divisor, 1))));
  }

  void AddHitRate(std::string_view cache, uint64_t hits, uint64_t misses) {
    Add(fmt::format("{}_hits", cache), hits);
    Add(fmt::format("{}_misses", cache), misses);
    AddRatio(fmt::format("{}_hit_rate", cache), hits, hits + misses);
  }

  void AddBytes(std::string_view name, uint64_t bytes) {
    Add(name, bytes);
    size_t unit = 0;
    auto scaled = static_cast<double>(bytes);
    for (; scaled >= 1024 && unit < 5; scaled /= 1024) ++unit;
    Add(fmt::format("{}_human", name), fmt::format("{:.{}f}{}", scaled, unit == 0 ? 0 : 2, "BKMGTP"[unit]));
  }
};

void ServerSection(Report& report) {
  utsname system{};
  uname(&system);
  const int64_t uptime_s = (report.txn.now_ms() - report.server.store().opened_ms()) / 1000;
  std::error_code ignored;
  report.Add("redis_version", kRedisVersion);
  report.Add("scoria_version", ScoriaVersion());
  report.Add("rocksdb_version", Disk::EngineVersion());
  report.Add("redis_mode", "standalone");
  report.Add("os", fmt::format("{} {} {}", system.sysname, system.release, system.machine));
  report.Add("arch_bits", 8 * sizeof(void*));
  report.Add("multiplexing_api", "epoll");
  report.Add("process_id", getpid());
  report.Add("run_id", report.server.run_id());
  report.Add("tcp_port", report.config.port != 0 ? report.config.port : report.config.tls.port);
  report.Add("server_time_usec", report.txn.now_us());
  report.Add("uptime_in_seconds", uptime_s);
  report.Add("uptime_in_days", uptime_s / 86400);
  report.Add("executable", std::filesystem::read_symlink("/proc/self/exe", ignored).string());
  report.Add("config_file", report.config.config_file);
}

void ClientsSection(Report& report) {
  Server& server = report.server;
  const auto clients = server.clients().All();
  size_t largest_input = 0;
  size_t largest_output = 0;
  for (const auto& client : clients) {
    largest_input = std::max(largest_input, client->input_bytes.load());
    largest_output = std::max(largest_output, client->outbox.bytes());
  }
  report.Add("connected_clients",
             std::ranges::count_if(clients, [](const auto& client) { return client->kind != ClientKind::kReplica; }));
  report.Add("maxclients", report.config.maxclients);
  report.Add("client_recent_max_input_buffer", largest_input);
  report.Add("client_recent_max_output_buffer", largest_output);
  report.Add("blocked_clients", server.blocked_clients().size());
  report.Add("tracking_clients", server.tracking().totals().clients);
  report.Add("pubsub_clients",
             std::ranges::count_if(clients, [](const auto& client) { return client->subscribed.load(); }));
  report.Add("watching_clients",
             std::ranges::count_if(clients, [](const auto& client) { return client->watched_keys > 0; }));
  report.Add("total_watched_keys", server.watches().key_count());
  report.Add("total_blocking_keys", server.blocked_clients().key_count());
}

// What the budget bounds is the process, so that is what counts as used.
void MemorySection(Report& report) {
  const uint64_t resident = ResidentBytes();
  report.AddBytes("used_memory", resident);
  report.AddBytes("used_memory_rss", resident);
  report.AddBytes("used_memory_peak", std::max(resident, PeakResidentBytes()));
  report.AddBytes("used_memory_hot_tier", report.server.store().hot_tier().bytes());
  report.AddBytes("used_memory_block_cache", report.server.store().disk().cache_bytes());
  report.AddBytes("total_system_memory", PhysicalMemoryBytes());
  report.Add("number_of_cached_scripts", report.server.scripts().size());
  report.AddBytes("maxmemory", report.config.limits.memory.total);
  report.Add("maxmemory_policy", FindSetting("maxmemory-policy")->value.print(report.config));
}

void AddBackups(Report& report) {
  constexpr std::string_view kOutcomes[] = {"none", "ok", "err"};
  const ScheduledBackups::Status backup = report.server.backups().status();
  report.Add("backup_in_progress", int{backup.in_progress});
  report.Add("backup_last_status", kOutcomes[static_cast<size_t>(backup.outcome)]);
  report.Add("backup_last_error", backup.error);
  report.Add("backup_last_id", backup.id);
  report.Add("backup_last_time", backup.time_ms / 1000);
  report.AddBytes("backup_last_size", backup.bytes);
}

// The write-ahead log stands for the append-only file. Any failure to write it stops the server.
void PersistenceSection(Report& report) {
  const Saver::Status save = report.server.saver().status();
  report.Add("loading", 0);
  report.Add("async_loading", 0);
  report.Add("rdb_changes_since_last_save",
             report.server.store().committer().totals().transactions - save.transactions_at_last_save);
  report.Add("rdb_bgsave_in_progress", int{save.in_progress});
  report.Add("rdb_last_save_time", save.last_save_s);
  report.Add("rdb_last_bgsave_status", save.last_succeeded ? "ok" : "err");
  report.Add("rdb_last_bgsave_time_sec", save.last_duration_s);
  report.Add("rdb_saves", save.saves);
  report.Add("aof_enabled", 1);
  report.Add("aof_rewrite_in_progress", 0);
  report.Add("aof_last_write_status", "ok");
  AddBackups(report);
}

void StorageSection(Report& report) {
  Store& store = report.server.store();
  const SpaceReport space = report.server.space_monitor().report();
  report.AddBytes("disk_used", space.volume.used);
  report.AddBytes("disk_data", space.data());
  report.AddBytes("disk_reclaimable", space.reclaimable);
  report.AddBytes("disk_free", space.volume.free);
  report.AddBytes("maxdisk", space.limit);
  report.Add("disk_full", int{store.room() != Room::kEnough});

  const Stats& stats = report.server.stats();
  const BlockReads blocks = store.disk().block_reads();
  report.AddHitRate("hot_tier", stats.Get(Counter::kHotReads), stats.Get(Counter::kHotMisses));
  report.AddHitRate("block_cache", blocks.from_cache, blocks.from_files);
  report.Add("cold_reads", Counter::kColdReads);

  const Committer::Totals log = store.committer().totals();
  report.Add("commit_groups", log.groups);
  report.AddRatio("commit_group_avg_transactions", log.transactions, log.groups);
  report.AddRatio("commit_group_avg_rows", log.rows, log.groups);
  report.Add("log_syncs", log.syncs);
  report.AddRatio("log_sync_avg_usec", log.sync_us, log.syncs);
  report.Add("write_stalls", space.stalls);
  report.Add("write_stall_usec", space.stalled_us);
  report.Add("write_state", space.pressure.stopped ? "stopped" : space.pressure.is_stalled() ? "slowed" : "ok");
  report.AddBytes("compaction_debt", space.pressure.compaction_debt);
}

void StatsSection(Report& report) {
  Server& server = report.server;
  report.Add("total_connections_received", Counter::kConnectionsAccepted);
  report.Add("total_commands_processed", server.stats().commands());
  report.Add("instantaneous_ops_per_sec", server.stats().commands_per_second());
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
  report.Add("pubsub_channels", server.pubsub().CountNames(Subscription::kChannel));
  report.Add("pubsub_patterns", server.pubsub().CountNames(Subscription::kPattern));
  report.Add("pubsubshard_channels", server.pubsub().CountNames(Subscription::kShard));
  const Tracking::Totals tracking = server.tracking().totals();
  report.Add("tracking_total_keys", tracking.keys);
  report.Add("tracking_total_items", tracking.items);
  report.Add("tracking_total_prefixes", tracking.prefixes);
  report.Add("total_error_replies", Counter::kErrorReplies);
  report.Add("client_query_buffer_limit_disconnections", Counter::kInputLimitDisconnections);
  report.Add("client_output_buffer_limit_disconnections", Counter::kOutputLimitDisconnections);
  report.Add("acl_access_denied_auth", server.denial_log().total(Denial::Reason::kAuth));
  report.Add("acl_access_denied_cmd", server.denial_log().total(Denial::Reason::kCommand));
  report.Add("acl_access_denied_key", server.denial_log().total(Denial::Reason::kKey));
  report.Add("acl_access_denied_channel", server.denial_log().total(Denial::Reason::kChannel));
}

void AddLink(Report& report, const LinkStatus& link, uint64_t offset) {
  const auto seconds_since = [](int64_t steady_us) { return (SteadyUs() - steady_us) / 1'000'000; };
  const bool is_up = link.stage == LinkStatus::Stage::kUp;
  report.Add("master_host", link.primary.host);
  report.Add("master_port", link.primary.port);
  report.Add("master_link_status", is_up ? "up" : "down");
  report.Add("master_last_io_seconds_ago", is_up ? seconds_since(link.heard_at_us) : -1);
  report.Add("master_sync_in_progress", int{link.stage == LinkStatus::Stage::kSyncing});
  if (link.stage == LinkStatus::Stage::kSyncing) report.Add("master_sync_read_bytes", link.sync_bytes);
  report.Add("slave_read_repl_offset", offset);
  report.Add("slave_repl_offset", offset);
  if (!is_up) {
    report.Add("master_link_down_since_seconds", link.down_since_us != 0 ? seconds_since(link.down_since_us) : -1);
    report.Add("master_link_error", link.error);
  }
  report.Add("master_link_stopped", int{link.stage == LinkStatus::Stage::kFailed});
  report.Add("slave_priority", report.config.replication.priority);
  report.Add("slave_read_only", 1);
  report.Add("replica_announced", int{report.config.replication.announced});
}

void ReplicationSection(Report& report) {
  constexpr std::string_view kFailoverStates[] = {"no-failover", "waiting-for-sync", "failover-in-progress"};
  Server& server = report.server;
  const std::optional<LinkStatus> link = server.replication().link();
  const ReplicationPosition position = server.replication().position();
  report.Add("role", link ? "slave" : "master");
  if (link) AddLink(report, *link, position.offset);

  const std::vector<ReplicaStatus> replicas = server.replicas().statuses();
  report.Add("connected_slaves", replicas.size());
  if (report.config.replication.min_replicas > 0) report.Add("min_slaves_good_slaves", server.replicas().good());
  for (size_t i = 0; const ReplicaStatus& replica : replicas) {
    report.Add(fmt::format("slave{}", i++),
               fmt::format("ip={},port={},state={},offset={},lag={}", replica.address.host, replica.address.port,
                           replica.online ? "online" : "send_bulk", replica.logged, replica.silence_s));
  }
  report.Add("master_failover_state", kFailoverStates[static_cast<size_t>(server.failover().state())]);
  report.Add("master_replid", position.id);
  report.Add("master_replid2", fmt::format("{:0>40}", position.previous_id));
  report.Add("master_repl_offset", position.offset);
  report.Add("second_repl_offset", position.previous_id.empty() ? -1 : static_cast<int64_t>(position.previous_end));

  report.Add("repl_backlog_active", int{!server.store().committer().history().eras.empty()});
  report.Add("repl_backlog_size", report.config.replication.backlog_bytes);
  report.Add("repl_backlog_first_byte_offset", server.store().backlog().begin());
  report.Add("repl_backlog_histlen", server.store().backlog().bytes());
}

void CpuSection(Report& report) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  report.Add("used_cpu_sys", fmt::format("{}.{:06}", usage.ru_stime.tv_sec, usage.ru_stime.tv_usec));
  report.Add("used_cpu_user", fmt::format("{}.{:06}", usage.ru_utime.tv_sec, usage.ru_utime.tv_usec));
}

void CommandStatsSection(Report& report) {
  for (const CommandEntry& command : AllCommands()) {
    const CommandTotals totals = report.server.stats().TotalsOf(command);
    const uint64_t calls = totals.latency.total();
    if (calls + totals.rejected == 0) continue;
    report.Add(fmt::format("cmdstat_{}", command.name),
               fmt::format("calls={},usec={},usec_per_call={:.2f},rejected_calls={},failed_calls={}", calls,
                           totals.duration_us, static_cast<double>(totals.duration_us) / std::max<uint64_t>(calls, 1),
                           totals.rejected, totals.failed));
  }
}

void ErrorStatsSection(Report& report) {
  for (const auto& [code, count] : report.server.stats().ErrorsByCode()) {
    report.Add("errorstat_" + code, fmt::format("count={}", count));
  }
}

void LatencyStatsSection(Report& report) {
  for (const CommandEntry& command : AllCommands()) {
    const LatencyHistogram latency = report.server.stats().TotalsOf(command).latency;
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
    const KeyCounts counts =
        report.follows_own_writes ? report.txn.Counts(db) : report.server.store().committer().LoggedCounts(db);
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
    {"Modules", [](Report& /*report*/) {}},
    {"Commandstats", CommandStatsSection, false},
    {"Errorstats", ErrorStatsSection},
    {"Latencystats", LatencyStatsSection, false},
    {"Cluster", [](Report& report) { report.Add("cluster_enabled", 0); }},
    {"Keyspace", KeyspaceSection},
};

}  // namespace

std::string InfoText(Call& call, Request sections) {
  const auto named = [&](std::string_view name) {
    return std::ranges::any_of(sections, [&](std::string_view word) { return EqualsIgnoringCase(word, name); });
  };
  const bool all = named("all") || named("everything");
  const bool usual = sections.empty() || named("default");
  const std::shared_ptr<const Config> config = call.server.config().Get();
  Report report{
      .server = call.server,
      .txn = call.txn,
      .config = *config,
      .follows_own_writes = call.is_nested() || call.client.last_group > call.server.store().committer().logged()};
  for (const Section& section : kSections) {
    if (!all && !(usual && section.is_usual) && !named(section.title)) continue;
    report.text += fmt::format("{}# {}\r\n", report.text.empty() ? "" : "\r\n", section.title);
    section.write(report);
  }
  return report.text;
}

}  // namespace scoria
