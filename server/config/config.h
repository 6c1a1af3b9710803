#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/log.h"
#include "server/config/cluster_config.h"
#include "server/config/keyspace_events.h"
#include "server/spec/renames.h"
#include "storage/backup/policy.h"
#include "storage/engine/limits.h"
#include "storage/log/durability.h"
#include "storage/maintenance/eviction_policy.h"

struct ssl_ctx_st;

namespace scoria {

struct OutputLimit {
  uint64_t hard_bytes = 0;  // For both, 0 is no limit.
  uint64_t soft_bytes = 0;
  int64_t soft_seconds = 0;
};

struct OutputLimits {
  OutputLimit normal;
  OutputLimit replica = {256 << 20, 64 << 20, 60};
  OutputLimit pubsub = {32 << 20, 8 << 20, 60};
};

struct BytesOrPercent {
  uint64_t amount = 0;
  bool is_percent = false;

  uint64_t Of(uint64_t whole_bytes) const { return is_percent ? whole_bytes / 100 * amount : amount; }
};

struct TlsConfig {
  enum class ClientCertificates { kNotAsked, kRequired, kOptional };

  int64_t port = 0;
  std::string cert_file;
  std::string key_file;
  std::string key_file_pass;
  std::string client_cert_file;  // For the links that we make. If it is empty, they show the server's.
  std::string client_key_file;
  std::string client_key_file_pass;
  std::string dh_params_file;
  std::string ca_cert_file;
  std::string ca_cert_dir;
  ClientCertificates auth_clients = ClientCertificates::kRequired;
  bool common_name_is_user = false;
  std::vector<std::string> protocols;
  std::string ciphers;
  std::string ciphersuites;
  bool prefer_server_ciphers = false;
  bool for_cluster = false;
  bool session_caching = true;
  int64_t session_cache_size = 20480;
  int64_t session_cache_timeout_s = 300;

  std::shared_ptr<ssl_ctx_st> context;  // Made from the above. If it is cleared, the server makes it again.
};

// For a filter that is created without figures of its own.
struct FilterDefaults {
  double bloom_error_rate = 0.01;
  int64_t bloom_capacity = 100;
  int64_t bloom_expansion = 2;
  int64_t cuckoo_capacity = 1024;
  int64_t cuckoo_bucket_size = 2;
  int64_t cuckoo_max_iterations = 20;
  int64_t cuckoo_expansion = 1;
  int64_t cuckoo_max_layers = 32;  // Binds every filter, whenever it was created.
};

enum class DebugAccess { kNobody, kEverybody, kLocalClients };

struct ReplicationConfig {
  std::optional<Address> primary;  // At start-up. From then on Replication knows.
  std::string user;
  std::string password;
  bool over_tls = false;
  int64_t timeout_s = 60;
  int64_t ping_period_s = 10;
  int64_t backlog_bytes = 1 << 30;
  int64_t backlog_ttl_s = 3600;
  bool serves_stale_data = true;
  bool skips_filters = false;
  int64_t priority = 100;
  bool announced = true;
  std::string announced_host;
  int64_t announced_port = 0;
  int64_t min_replicas = 0;
  int64_t max_lag_s = 10;
  int64_t shutdown_timeout_s = 10;
};

enum class Supervision { kNo, kAuto, kSystemd };

// The value of every setting, with its default. settings.cc names and describes them.
struct Config {
  std::string config_file;  // Absolute, or empty if the server started without one.

  std::vector<std::string> bind = {"127.0.0.1"};
  int64_t port = 6379;
  std::string unixsocket;
  int64_t unixsocketperm = 0;
  std::string unixsocketgroup;
  int64_t tcp_backlog = 511;
  int64_t tcp_keepalive_s = 300;
  bool protected_mode = true;
  std::string requirepass;
  int64_t maxclients = 10000;
  int64_t timeout_s = 0;
  int64_t client_query_buffer_limit = 1 << 30;
  OutputLimits output_limits;
  BytesOrPercent maxmemory_clients;
  int64_t io_threads = 0;
  TlsConfig tls;

  std::vector<std::vector<std::string>> users;  // The words of each `user` line.
  std::string aclfile;
  int64_t acllog_max_len = 128;
  bool acl_all_channels_by_default = false;
  DebugAccess enable_debug_command = DebugAccess::kNobody;

  bool daemonize = false;
  std::string pidfile;
  Supervision supervised = Supervision::kNo;

  LogLevel loglevel = LogLevel::kNotice;
  std::string logfile;
  bool syslog_enabled = false;
  std::string syslog_ident = "scoria";
  int64_t syslog_facility = 1;  // 0 is `user`, and the rest are `local0` onwards.
  int64_t slowlog_log_slower_than_us = 10000;
  int64_t slowlog_max_len = 128;
  int64_t slowlog_entry_max_argc = 32;
  int64_t slowlog_entry_max_string_len = 128;
  int64_t latency_monitor_threshold_ms = 0;
  std::vector<double> latency_percentiles = {50, 99, 99.9};

  Renames renames;
  std::string dir;  // If it is empty, see DefaultDirectory.
  int64_t databases = 16;
  SyncPolicy appendfsync = SyncPolicy::kEverySecond;
  int64_t maxmemory = 0;
  int64_t maxdisk = 0;
  int64_t hot_tier_size = -1;
  EvictionPolicy maxmemory_policy = EvictionPolicy::kNone;
  KeyspaceEvents keyspace_events;
  int64_t tracking_table_max_keys = 1'000'000;
  int64_t busy_reply_threshold_ms = 5000;
  Limits limits;  // LiveConfig sets `limits.memory` from `maxmemory`.
  BackupPolicy backup;
  bool has_save_line = false;  // In the config file or the flags.
  ReplicationConfig replication;
  ClusterConfig cluster;
  FilterDefaults filters;

  std::map<std::string, std::string> ignored;  // Those of Redis's settings that were given and do nothing.

  uint64_t max_request_bytes() const {
    return std::min<uint64_t>(client_query_buffer_limit, limits.memory.one_request());
  }
};

}  // namespace scoria
