#include "server/config/redis_settings.h"

#include "base/text.h"

namespace scoria {
namespace {

struct Known {
  std::string_view name;
  std::string_view usual = {};  // What CONFIG GET gives until it is set.
  std::string_view alias = {};
};

struct Group {
  std::string_view reason;
  std::vector<Known> settings;
};

// clang-format off
std::vector<Group> IgnoredGroups() {
  return {
      {"Every write goes to the write-ahead log, and there are no append-only files to tune. "
       "The names of those files, `appendonly` and `aof-load-truncated` matter only to the import at first start-up.",
       {{"appendonly", "yes"}, {"appendfilename", "appendonly.aof"},
        {"appenddirname", "appendonlydir"}, {"aof-load-corrupt-tail-max-size", "0"}, {"aof-load-truncated", "yes"},
        {"aof-rewrite-incremental-fsync", "yes"}, {"aof-timestamp-enabled", "no"}, {"aof-use-rdb-preamble", "yes"},
        {"auto-aof-rewrite-min-size", "67108864"}, {"auto-aof-rewrite-percentage", "100"},
        {"no-appendfsync-on-rewrite", "no"}, {"rdb-del-sync-files", "no"}, {"rdb-save-incremental-fsync", "yes"},
        {"rdbchecksum", "yes"}, {"rdbcompression", "yes"}, {"sanitize-dump-payload", "no"},
        {"stop-writes-on-bgsave-error", "yes"}, {"shutdown-on-sigint", "default"}, {"shutdown-on-sigterm", "default"}}},
      {"Deleting takes constant time already.",
       {{"lazyfree-lazy-eviction", "no"}, {"lazyfree-lazy-expire", "no"}, {"lazyfree-lazy-server-del", "no"},
        {"lazyfree-lazy-user-del", "no"}, {"lazyfree-lazy-user-flush", "no"}}},
      {"Scoria keeps data in memory in its own way.",
       {{"activedefrag", "no"}, {"active-defrag-cycle-max", "25"}, {"active-defrag-cycle-min", "1"},
        {"active-defrag-ignore-bytes", "104857600"}, {"active-defrag-max-scan-fields", "1000"},
        {"active-defrag-threshold-lower", "10"}, {"active-defrag-threshold-upper", "100"},
        {"active-expire-effort", "1"}, {"activerehashing", "yes"}, {"disable-thp", "yes"},
        {"jemalloc-bg-thread", "yes"}, {"key-memory-histograms", "no"}, {"lfu-decay-time", "1"},
        {"lfu-log-factor", "10"}, {"list-compress-depth", "0"},
        {"maxmemory-eviction-tenacity", "10"}, {"maxmemory-samples", "5"}}},
      {"Scoria has a process and event loop of its own.",
       {{"always-show-logo", "no"}, {"aof-rewrite-cpulist", "", "aof_rewrite_cpulist"},
        {"bgsave-cpulist", "", "bgsave_cpulist"}, {"bio-cpulist", "", "bio_cpulist"},
        {"server-cpulist", "", "server_cpulist"}, {"crash-log-enabled", "yes"}, {"crash-memcheck-enabled", "yes"},
        {"dynamic-hz", "yes"}, {"hz", "10"}, {"hide-user-data-from-log", "no"}, {"ignore-warnings"},
        {"io-threads-do-reads", "no"}, {"locale-collate"}, {"lookahead", "16"}, {"prefetch-batch-max-size", "16"},
        {"max-new-connections-per-cycle", "10"}, {"max-new-tls-connections-per-cycle", "1"}, {"oom-score-adj", "no"},
        {"oom-score-adj-values", "0 200 800"}, {"proc-title-template", "{title} {listen-addr} {server-mode}"},
        {"set-proc-title", "yes"}, {"enable-module-command", "no"},
        {"enable-protected-configs", "no"}, {"latency-tracking", "yes"}, {"lua-replicate-commands", "yes"},
        {"list-max-ziplist-entries"}, {"list-max-ziplist-value"}}},
      {"Scoria replicates in its own way.",
       {{"bind-source-addr"}, {"propagation-error-behavior", "ignore"}, {"repl-disable-tcp-nodelay", "no"},
        {"repl-diskless-load", "disabled"}, {"repl-diskless-sync", "yes"}, {"repl-diskless-sync-delay", "5"},
        {"repl-diskless-sync-max-replicas", "0"}, {"repl-rdb-channel", "yes"}, {"replica-full-sync-buffer-limit", "0"},
        {"replica-ignore-disk-write-errors", "no"}, {"replica-ignore-maxmemory", "yes", "slave-ignore-maxmemory"},
        {"replica-lazy-flush", "no", "slave-lazy-flush"}, {"dual-channel-replication-enabled", "no"},
        {"repl-mptcp", "no"}}},
      {"The nodes of a cluster do not gossip. They go by the map in etcd, which also has the time to a failover.",
       {{"cluster-allow-pubsubshard-when-down", "yes"}, {"cluster-allow-reads-when-down", "no"},
        {"cluster-allow-replica-migration", "yes"}, {"cluster-announce-bus-port", "0"},
        {"cluster-announce-human-nodename"},
        {"cluster-compatibility-sample-ratio", "0"},
        {"cluster-config-file", "nodes.conf"}, {"cluster-link-sendbuf-limit", "0"}, {"cluster-migration-barrier", "1"},
        {"cluster-node-timeout", "15000"}, {"cluster-port", "0"},
        {"cluster-replica-no-failover", "no", "cluster-slave-no-failover"},
        {"cluster-replica-validity-factor", "10", "cluster-slave-validity-factor"},
        {"cluster-require-full-coverage", "yes"}, {"cluster-slot-migration-handoff-max-lag-bytes", "1048576"},
        {"cluster-slot-migration-write-pause-timeout", "10000"}, {"cluster-slot-stats-enabled", "no"},
        {"cluster-announce-client-ipv4"}, {"cluster-announce-client-ipv6"}, {"cluster-announce-client-port", "0"},
        {"cluster-announce-client-tls-port", "0"}, {"cluster-blacklist-ttl", "60"},
        {"cluster-config-save-behavior", "sync"}, {"cluster-databases", "1"},
        {"cluster-manual-failover-timeout", "5000"}, {"cluster-slot-migration-log-max-len", "1000"},
        {"slot-migration-max-failover-repl-bytes", "0"}}},
      {"These tune parts of Valkey that Scoria does not have.",
       {{"active-defrag-cycle-us", "500"}, {"availability-zone"}, {"commandlog-large-reply-max-len", "128"},
        {"commandlog-large-request-max-len", "128"}, {"commandlog-reply-larger-than", "1048576"},
        {"commandlog-request-larger-than", "1048576"}, {"events-per-io-thread", "2"},
        {"extended-redis-compatibility", "no"}, {"hash-seed"}, {"log-format", "legacy"},
        {"log-timestamp-format", "legacy"}, {"mptcp", "no"}, {"rdb-version-check", "strict"}, {"rdma-bind"},
        {"rdma-completion-vector", "-1"}, {"rdma-rx-size", "1048576"}}},
      {"Scoria has no arrays, vector sets or idempotent producers.",
       {{"array-slice-size", "4096"}, {"array-sparse-kmax", "10"}, {"array-sparse-kmin", "5"},
        {"stream-idmp-duration", "100"}, {"stream-idmp-maxsize", "100"},
        {"vset-force-single-threaded-execution", "no"}}},
  };
}

std::vector<Group> RefusedGroups() {
  return {
      {"Scoria cannot load modules.", {{"loadmodule"}}},
      {"Scoria has no RDMA.", {{"rdma-port", "0"}}},
      {"Scoria has no import mode. A replica of Redis or Valkey lets nothing expire.", {{"import-mode", "no"}}},
      {"Scoria reads its certificates again only when one of their settings is set.", {{"tls-auto-reload-interval", "0"}}},
      {"Scoria cannot mark its sockets.", {{"socket-mark-id", "0"}}},
  };
}
// clang-format on

SettingValue Remembered(const Known& known) {
  return {.parse = [=](Config& config, std::string_view text) { config.ignored[std::string(known.name)] = text; },
          .print =
              [=](const Config& config) {
                const auto found = config.ignored.find(std::string(known.name));
                return found == config.ignored.end() ? std::string(known.usual) : found->second;
              },
          .is_list = true};
}

SettingValue OnlyUsual(const Known& known, std::string_view reason) {
  return {.parse =
              [=](Config& /*config*/, std::string_view text) {
                if (!EqualsIgnoringCase(text, known.usual)) throw ConfigError(std::string(reason));
              },
          .print = [=](const Config& /*config*/) { return std::string(known.usual); },
          .is_list = true};
}

// A whole group often shares one file, so a line in it must not keep a primary from starting.
Setting ReadOnlyReplicas() {
  constexpr std::string_view kReason =
      "A replica holds its primary's rows, and so cannot take writes of its own. "
      "A file may say otherwise, to no effect.";
  const Known known{"replica-read-only", "yes", "slave-read-only"};
  SettingValue value = OnlyUsual(known, kReason);
  value.parse_line = Remembered(known).parse;
  return {known.name, value, kReason, Setting::Change::kChangeable, known.alias, Setting::Use::kRefused};
}

}  // namespace

std::vector<Setting> RedisOnlySettings() {
  std::vector<Setting> settings = {ReadOnlyReplicas()};
  for (const auto& [reason, names] : IgnoredGroups()) {
    for (const Known& known : names) {
      settings.push_back(
          {known.name, Remembered(known), reason, Setting::Change::kChangeable, known.alias, Setting::Use::kIgnored});
    }
  }
  for (const auto& [reason, names] : RefusedGroups()) {
    for (const Known& known : names) {
      settings.push_back({known.name, OnlyUsual(known, reason), reason, Setting::Change::kChangeable, known.alias,
                          Setting::Use::kRefused});
    }
  }
  return settings;
}

}  // namespace scoria
