#include <algorithm>

#include "base/numbers.h"
#include "server/config/backup_settings.h"
#include "server/config/filter_limits.h"
#include "server/config/redis_settings.h"
#include "server/config/setting_values.h"
#include "storage/log/effects.h"

namespace scoria {
namespace {

SettingValue BytesOrAuto(auto field) {
  return Custom(
      field,
      [](std::string_view text) { return Lowercase(text) == "auto" ? -1 : ParseBytesSetting(text, 0, INT64_MAX); },
      [](int64_t bytes) { return bytes < 0 ? "auto" : std::to_string(bytes); });
}

BytesOrPercent ParseBytesOrPercent(std::string_view text) {
  if (!text.ends_with('%')) return {.amount = static_cast<uint64_t>(ParseBytesSetting(text, 0, INT64_MAX))};
  const std::optional<uint64_t> percent = ParseUint64(text.substr(0, text.size() - 1));
  if (!percent) throw ConfigError("argument must be a memory or percent value");
  if (*percent > 100) throw ConfigError("percentage argument must be less or equal to 100");
  return {.amount = *percent, .is_percent = true};
}

std::string PrintBytesOrPercent(BytesOrPercent value) {
  return fmt::format("{}{}", value.amount, value.is_percent ? "%" : "");
}

SettingValue Permissions(auto field) {
  return Custom(
      field, [](std::string_view text) { return ParseOctalSetting(text, 0777); },
      [](int64_t mode) { return fmt::format("{:o}", mode); });
}

KeyspaceEvents ParseKeyspaceEvents(std::string_view letters) {
  if (const auto events = KeyspaceEvents::Parse(letters)) return *events;
  throw ConfigError("Invalid event class character. Use 'Ag$lshzxeKEtmdnocaSTIV'.");
}

// Changes only the classes that it names.
void ParseOutputLimits(Config& config, std::string_view text) {
  const std::vector<std::string> words = ParseListSetting(text);
  if (words.size() % 4 != 0) throw ConfigError("Wrong number of arguments in buffer limit configuration.");
  OutputLimits& limits = config.output_limits;
  OutputLimit* const classes[] = {&limits.normal, &limits.replica, &limits.replica, &limits.pubsub};
  for (size_t i = 0; i < words.size(); i += 4) {
    *classes[ParseChoiceSetting(words[i], {{"normal", "replica", "slave", "pubsub"}})] = {
        .hard_bytes = static_cast<uint64_t>(ParseBytesSetting(words[i + 1], 0, INT64_MAX)),
        .soft_bytes = static_cast<uint64_t>(ParseBytesSetting(words[i + 2], 0, INT64_MAX)),
        .soft_seconds = ParseIntegerSetting(words[i + 3], 0, INT32_MAX)};
  }
}

std::string PrintOutputLimits(const Config& config) {
  const auto print = [](const OutputLimit& limit) {
    return fmt::format("{} {} {}", limit.hard_bytes, limit.soft_bytes, limit.soft_seconds);
  };
  const OutputLimits& limits = config.output_limits;
  return fmt::format("normal {} slave {} pubsub {}", print(limits.normal), print(limits.replica), print(limits.pubsub));
}

std::vector<double> ParsePercentiles(std::string_view text) {
  std::vector<double> percentiles;
  for (const std::string& word : ParseListSetting(text)) {
    const double percentile = percentiles.emplace_back(ParseDouble(word).value_or(-1));
    if (percentile < 0 || percentile > 100) throw ConfigError("each argument must be a number from 0 to 100");
  }
  return percentiles;
}

std::string PrintPercentiles(const std::vector<double>& percentiles) {
  return fmt::format("{}", fmt::join(percentiles, " "));
}

double ParseErrorRate(std::string_view text) {
  const double rate = ParseDouble(text).value_or(0);
  if (!IsErrorRate(rate)) throw ConfigError("argument must be a number above 0 and below 1");
  return rate;
}

std::optional<Address> ParsePrimary(std::string_view text) {
  const std::vector<std::string> words = ParseListSetting(text);
  if (words.empty() || EqualsIgnoringCase(text, "no one")) return std::nullopt;
  if (words.size() != 2) throw ConfigError("arguments must be a host and a port");
  return Address{ParseHostSetting(words[0]), ParseIntegerSetting(words[1], 0, 65535)};
}

std::string PrintPrimary(const std::optional<Address>& primary) {
  return primary ? fmt::format("{} {}", primary->host, primary->port) : "";
}

std::vector<Setting> OwnSettings() {
  return {
      // Connections.
      {"bind", List(FIELD(bind)),
       "The addresses to listen on. `*` and `::*` are all of them; one that starts with `-` may be missing.",
       kAtStartUp},
      {"port", Integer(FIELD(port), 0, 65535), "The TCP port, or 0 for none.", kAtStartUp},
      {"unixsocket", Text(FIELD(unixsocket)), "A Unix socket to listen on as well.", kAtStartUp},
      {"unixsocketperm", Permissions(FIELD(unixsocketperm)), "Its mode in octal, or 0 to follow the umask.",
       kAtStartUp},
      {"unixsocketgroup", Text(FIELD(unixsocketgroup)), "The group that it belongs to, if not the server's.",
       kAtStartUp},
      {"tcp-backlog", Integer(FIELD(tcp_backlog), 0, INT32_MAX), "Connections that may wait to be accepted.",
       kAtStartUp},
      {"tcp-keepalive", Integer(FIELD(tcp_keepalive_s), 0, INT32_MAX),
       "Seconds of silence before a new connection is probed, or 0 for never."},
      {"io-threads", Integer(FIELD(io_threads), 0, 128), "Network threads, or 0 for half of the cores, up to 8.",
       kAtStartUp},
      {"maxclients", Integer(FIELD(maxclients), 1, UINT32_MAX), "Further connections are refused."},
      {"timeout", Integer(FIELD(timeout_s), 0, INT32_MAX), "Seconds before an idle client is closed, or 0 for never."},
      {"client-query-buffer-limit", Bytes(FIELD(client_query_buffer_limit), 1 << 20),
       "What a client may send ahead of its replies. About half of `maxmemory` is the limit if that is less."},
      {"client-output-buffer-limit",
       {ParseOutputLimits, PrintOutputLimits, /*is_list=*/true},
       "For each class: the unsent bytes that close a client at once, those that do so after a time, and that time."},
      {"maxmemory-clients", Custom(FIELD(maxmemory_clients), ParseBytesOrPercent, PrintBytesOrPercent),
       "Past this in all clients' buffers, the largest are closed: bytes, a percentage of `maxmemory`, or 0 for "
       "never."},
      {"proto-max-bulk-len", Bytes(FIELD(limits.max_string_bytes), 1 << 20),
       "The longest string. One argument may also be at most 512 MB, and an eighth of `maxmemory`."},

      // Access.
      {"requirepass", Text(FIELD(requirepass)), "The password of the default user."},
      {"protected-mode", Flag(FIELD(protected_mode)), "While there is no password, refuse clients on other machines."},

      {"aclfile", Text(FIELD(aclfile)), "A file of `user` lines, for ACL LOAD and ACL SAVE.", kAtStartUp},
      {"acllog-max-len", Integer(FIELD(acllog_max_len), 0), "How many denials ACL LOG keeps."},
      {"acl-pubsub-default", Choice(FIELD(acl_all_channels_by_default), {"resetchannels", "allchannels"}),
       "The channels of a new user: `resetchannels` or `allchannels`."},
      {"enable-debug-command", Choice(FIELD(enable_debug_command), {"no", "yes", "local"}),
       "Who may run DEBUG: `no` for nobody, `local` for clients on this machine, or `yes`.", kAtStartUp},

      // TLS. Setting any of these again reads the files again.
      {"tls-port", Integer(FIELD(tls.port), 0, 65535), "The port for TLS, or 0 for none.", kAtStartUp},
      {"tls-cert-file", Text(FIELD(tls.cert_file)), "The server's certificate chain, in PEM."},
      {"tls-key-file", Text(FIELD(tls.key_file)), "Its private key."},
      {"tls-key-file-pass", Text(FIELD(tls.key_file_pass)), "The key's passphrase."},
      {"tls-client-cert-file", Text(FIELD(tls.client_cert_file)),
       "A certificate chain to show to other servers, instead of `tls-cert-file`."},
      {"tls-client-key-file", Text(FIELD(tls.client_key_file)), "Its private key."},
      {"tls-client-key-file-pass", Text(FIELD(tls.client_key_file_pass)), "The key's passphrase."},
      {"tls-replication", Flag(FIELD(replication.over_tls)),
       "Use TLS to reach the primary and the other nodes of a cluster, and for `MIGRATE`."},
      {"tls-cluster", Flag(FIELD(tls.for_cluster)), "Use TLS for `MIGRATE`."},
      {"tls-dh-params-file", Text(FIELD(tls.dh_params_file)), "Diffie-Hellman parameters, instead of OpenSSL's."},
      {"tls-ca-cert-file", Text(FIELD(tls.ca_cert_file)), "The authorities that peers' certificates must come from."},
      {"tls-ca-cert-dir", Text(FIELD(tls.ca_cert_dir)), "A directory of them."},
      {"tls-auth-clients", Choice(FIELD(tls.auth_clients), {"no", "yes", "optional"}),
       "Whether a client must show a certificate: `yes`, `no` or `optional`."},
      {"tls-auth-clients-user", Choice(FIELD(tls.common_name_is_user), {"off", "cn"}),
       "With `cn`, a client is logged in as the user that its certificate's common name names."},
      {"tls-protocols", List(FIELD(tls.protocols)), "The versions to allow. Empty is `TLSv1.2 TLSv1.3`."},
      {"tls-ciphers", Text(FIELD(tls.ciphers)), "OpenSSL's cipher list, up to TLS 1.2."},
      {"tls-ciphersuites", Text(FIELD(tls.ciphersuites)), "OpenSSL's cipher suites, for TLS 1.3."},
      {"tls-prefer-server-ciphers", Flag(FIELD(tls.prefer_server_ciphers)), "Follow the server's order of ciphers."},
      {"tls-session-caching", Flag(FIELD(tls.session_caching)), "Let clients resume sessions."},
      {"tls-session-cache-size", Integer(FIELD(tls.session_cache_size), 0, INT32_MAX), "How many to remember."},
      {"tls-session-cache-timeout", Integer(FIELD(tls.session_cache_timeout_s), 0, INT32_MAX), "For how many seconds."},

      // Replication.
      {"replicaof", Custom(FIELD(replication.primary), ParsePrimary, PrintPrimary, /*is_list=*/true),
       "The host and port of a Redis or a Scoria to follow. The command `REPLICAOF` changes it.", kAtStartUp,
       "slaveof"},
      {"masteruser", Text(FIELD(replication.user)), "The user to log in to the primary as.", kChangeable,
       "primaryuser"},
      {"masterauth", Text(FIELD(replication.password)), "The password to log in with.", kChangeable, "primaryauth"},
      {"repl-timeout", Integer(FIELD(replication.timeout_s), 1, INT32_MAX), "Seconds of silence that end a link."},
      {"repl-skip-filters", Flag(FIELD(replication.skips_filters)),
       "Let a Redis follow although it will lack the Bloom and Cuckoo filters."},
      {"repl-ping-replica-period", Integer(FIELD(replication.ping_period_s), 1, INT32_MAX),
       "The most seconds that a primary leaves a replica without a word.", kChangeable, "repl-ping-slave-period"},
      {"repl-backlog-size", Bytes(FIELD(replication.backlog_bytes), 1),
       "How far a replica may fall behind and still resume. It is on disk, and takes at most a sixteenth of it."},
      {"repl-backlog-ttl", Integer(FIELD(replication.backlog_ttl_s), 0, INT32_MAX),
       "Seconds without a replica before a primary drops its backlog, or 0 for never."},
      {"replica-serve-stale-data", Flag(FIELD(replication.serves_stale_data)),
       "Whether a replica answers reads while its link is down.", kChangeable, "slave-serve-stale-data"},
      {"replica-priority", Integer(FIELD(replication.priority), 0, INT32_MAX),
       "Sentinel promotes the replica with the lowest, but never one with 0.", kChangeable, "slave-priority"},
      {"replica-announced", Flag(FIELD(replication.announced)), "Whether Sentinel lists this replica to clients."},
      {"replica-announce-ip", Custom(FIELD(replication.announced_host), ParseHostSetting, PrintText),
       "The host at which others reach this replica, if the primary sees another.", kChangeable, "slave-announce-ip"},
      {"replica-announce-port", Integer(FIELD(replication.announced_port), 0, 65535), "The same for the port.",
       kChangeable, "slave-announce-port"},
      {"shutdown-timeout", Integer(FIELD(replication.shutdown_timeout_s), 0, INT32_MAX),
       "The most seconds that a shutdown waits for replicas to catch up."},
      {"min-replicas-to-write", Integer(FIELD(replication.min_replicas), 0, INT32_MAX),
       "With fewer replicas in touch, a primary refuses writes.", kChangeable, "min-slaves-to-write"},
      {"min-replicas-max-lag", Integer(FIELD(replication.max_lag_s), 0, INT32_MAX),
       "The seconds of silence after which a replica is not in touch. 0 turns the check off.", kChangeable,
       "min-slaves-max-lag"},

      // The process.
      {"daemonize", Flag(FIELD(daemonize)), "Go into the background once the server is ready.", kAtStartUp},
      {"pidfile", Text(FIELD(pidfile)), "A file that holds the process id while the server runs.", kAtStartUp},
      {"supervised", Choice(FIELD(supervised), {"no", "auto", "systemd"}),
       "With `systemd` or `auto`, tell systemd when the server is ready, and never daemonize under it.", kAtStartUp},

      // Logs.
      {"loglevel", Choice(FIELD(loglevel), {"debug", "verbose", "notice", "warning", "nothing"}),
       "`debug`, `verbose`, `notice`, `warning` or `nothing`."},
      {"logfile", Text(FIELD(logfile)), "A file to append the log to, instead of standard output.", kAtStartUp},
      {"syslog-enabled", Flag(FIELD(syslog_enabled)), "Send the log to syslog as well.", kAtStartUp},
      {"syslog-ident", Text(FIELD(syslog_ident)), "The name to use there.", kAtStartUp},
      {"syslog-facility",
       Choice(FIELD(syslog_facility),
              {"user", "local0", "local1", "local2", "local3", "local4", "local5", "local6", "local7"}),
       "`user`, or `local0` to `local7`.", kAtStartUp},
      {"slowlog-log-slower-than", Integer(FIELD(slowlog_log_slower_than_us), -1),
       "The microseconds that put a command in SLOWLOG, or -1 for never.", kChangeable,
       "commandlog-execution-slower-than"},
      {"slowlog-max-len", Integer(FIELD(slowlog_max_len), 0), "How many commands it keeps.", kChangeable,
       "commandlog-slow-execution-max-len"},
      {"slowlog-entry-max-argc", Integer(FIELD(slowlog_entry_max_argc), 2, INT32_MAX), "How many words of each."},
      {"slowlog-entry-max-string-len", Bytes(FIELD(slowlog_entry_max_string_len), 1), "How many bytes of each word."},
      {"latency-monitor-threshold", Integer(FIELD(latency_monitor_threshold_ms), 0, INT32_MAX),
       "The milliseconds that make a command a spike for LATENCY, or 0 for never."},
      {"latency-tracking-info-percentiles",
       Custom(FIELD(latency_percentiles), ParsePercentiles, PrintPercentiles, /*is_list=*/true),
       "The percentiles that INFO gives for each command."},

      // Data.
      {"dir", Text(FIELD(dir)),
       "The data directory, which is created if need be. Without it: `data`, or the working folder if that has Redis's "
       "files or Scoria's data and `data` has none.",
       kAtStartUp},
      {"databases", Integer(FIELD(databases), 1, kMaxDatabases), "How many databases SELECT offers.", kAtStartUp},
      {"appendfsync", Choice(FIELD(appendfsync), {"always", "everysec", "no"}),
       "When the write-ahead log is synced: `always`, `everysec` or `no`. It is written before the reply in each."},
      {"maxmemory", Bytes(FIELD(maxmemory)),
       "The budget for RAM, which never evicts data. 0 is half of the machine's memory, or of the container's limit. "
       "Under 32mb, the server runs at that."},
      {"maxdisk", Bytes(FIELD(maxdisk), 0),
       "The data on disk at which `maxmemory-policy` applies. 0 is what the disk holds, less a safety margin."},
      {"maxmemory-policy",
       Choice(FIELD(maxmemory_policy), {"noeviction", "volatile-lru", "volatile-lfu", "volatile-lrm", "volatile-random",
                                        "volatile-ttl", "allkeys-lru", "allkeys-lfu", "allkeys-lrm", "allkeys-random"}),
       "What happens at `maxdisk`: `noeviction`, or one of Redis's policies for evicting keys."},
      {"hot-tier-size", BytesOrAuto(FIELD(hot_tier_size)),
       "The cache of rows. `auto` is its share of `maxmemory`, and 0 turns it off."},
      {"notify-keyspace-events",
       Custom(FIELD(keyspace_events), ParseKeyspaceEvents, std::mem_fn(&KeyspaceEvents::ToString)),
       "The keyspace notifications to publish, in Redis's letters."},
      {"tracking-table-max-keys", Integer(FIELD(tracking_table_max_keys), 0),
       "How many keys CLIENT TRACKING remembers, or 0 for as many as fit in 1/32 of `maxmemory`, which also binds."},
      {"busy-reply-threshold", Integer(FIELD(busy_reply_threshold_ms), 0, INT32_MAX),
       "The milliseconds that a script may run before other clients are told BUSY, or 0 for never.", kChangeable,
       "lua-time-limit"},

      // Backings.
      {"hash-max-listpack-entries", Integer(FIELD(limits.hash.entries), 0),
       "A hash with more fields gets a row for each.", kChangeable, "hash-max-ziplist-entries"},
      {"hash-max-listpack-value", Bytes(FIELD(limits.hash.value_bytes)), "So does one with a longer field or value.",
       kChangeable, "hash-max-ziplist-value"},
      {"set-max-listpack-entries", Integer(FIELD(limits.set.entries), 0),
       "A set with more members gets a row for each."},
      {"set-max-listpack-value", Bytes(FIELD(limits.set.value_bytes)), "So does one with a longer member."},
      {"set-max-intset-entries", Integer(FIELD(limits.set_max_intset_entries), 0),
       "The limit instead for a set that holds only integers."},
      {"zset-max-listpack-entries", Integer(FIELD(limits.sorted_set.entries), 0),
       "A sorted set with more members becomes a tree.", kChangeable, "zset-max-ziplist-entries"},
      {"zset-max-listpack-value", Bytes(FIELD(limits.sorted_set.value_bytes)), "So does one with a longer member.",
       kChangeable, "zset-max-ziplist-value"},
      {"list-max-listpack-size", Integer(FIELD(limits.list_max_listpack_size), INT32_MIN, INT32_MAX),
       "A longer list becomes a tree: a count of elements, or -1 to -5 for 4 to 64 KiB.", kChangeable,
       "list-max-ziplist-size"},
      {"stream-node-max-entries", Integer(FIELD(limits.stream_node_max_entries), 0),
       "The most entries in a stream's node. A trim with `~` removes whole nodes."},
      {"stream-node-max-bytes", Bytes(FIELD(limits.stream_node_max_bytes)), "The same, in bytes."},
      {"hll-sparse-max-bytes", Bytes(FIELD(limits.hll_sparse_max_bytes)), "A longer HyperLogLog becomes dense."},

      // Membership filters.
      {"bf-error-rate", Custom(FIELD(filters.bloom_error_rate), ParseErrorRate, FormatDouble),
       "The rate of false positives of a Bloom filter that is created without one."},
      {"bf-initial-size", Integer(FIELD(filters.bloom_capacity), 1, kMaxFilterCapacity), "Its capacity."},
      {"bf-expansion-factor", Integer(FIELD(filters.bloom_expansion), 0, kMaxFilterExpansion),
       "How much larger each of its sub-filters is than the last, or 0 if it must not grow."},
      {"cf-initial-size", Integer(FIELD(filters.cuckoo_capacity), 2, kMaxFilterCapacity),
       "The capacity of a Cuckoo filter that is created without one."},
      {"cf-bucket-size", Integer(FIELD(filters.cuckoo_bucket_size), 1, UINT8_MAX), "The items in each of its buckets."},
      {"cf-max-iterations", Integer(FIELD(filters.cuckoo_max_iterations), 1, UINT16_MAX),
       "How many items it moves to make room, before it grows."},
      {"cf-expansion-factor", Integer(FIELD(filters.cuckoo_expansion), 0, kMaxFilterExpansion),
       "How much larger each of its sub-filters is than the last, or 0 if it must not grow."},
      {"cf-max-expansions", Integer(FIELD(filters.cuckoo_max_layers), 1, UINT16_MAX),
       "The most sub-filters that any Cuckoo filter may grow to."},
  };
}

}  // namespace

std::span<const Setting> AllSettings() {
  static const std::vector<Setting> settings = [] {
    std::vector<Setting> all = OwnSettings();
    std::ranges::move(BackupSettings(), std::back_inserter(all));
    std::ranges::move(ClusterSettings(), std::back_inserter(all));
    std::ranges::move(RedisOnlySettings(), std::back_inserter(all));
    return all;
  }();
  return settings;
}

bool IsSecretSetting(std::string_view name) {
  const std::string lowercase = Lowercase(name);
  return lowercase.ends_with("pass") || lowercase.ends_with("auth") || lowercase == "masteruser" ||
         lowercase == "primaryuser";
}

const Setting* FindSetting(std::string_view name) {
  const std::string wanted = Lowercase(name);
  for (const Setting& setting : AllSettings()) {
    if (setting.name == wanted || (setting.alias == wanted && !wanted.empty())) return &setting;
  }
  return nullptr;
}

}  // namespace scoria
