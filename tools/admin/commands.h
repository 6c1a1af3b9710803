// What scoria-admin does. Each command prints its result, and throws if it cannot do its job.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "server/topology/cluster_map.h"
#include "storage/backup/repository.h"
#include "tools/admin/server_link.h"

namespace scoria {

enum class ExitCode { kDone, kFailed, kBadUsage, kFoundDamage };

// Each command reads those that it has flags for.
struct AdminOptions {
  ServerAddress server;  // For a cluster, how to log in to its nodes.
  ServerAddress source{.address = {}};
  ServerAddress target;
  int64_t patience_s = 10;
  RepositoryOptions repository;
  bool no_lock = false;
  std::string directory;
  std::optional<uint64_t> id;  // The newest, if there is none.
  std::optional<int64_t> until_us;
  std::string era;
  uint64_t keep = 0;
  std::string file;
  std::vector<std::string> files;
  bool skip_filters = false;
  uint32_t databases = Config().databases;
  uint64_t maxmemory = 1 << 30;
  EtcdConfig etcd;
  std::vector<Address> nodes;
  std::optional<Address> replica_of;
  size_t replicas = 0;
  int64_t term_ms = ClusterMap().term_ms;
  bool takeover = false;
  bool force = false;
  uint64_t move_bytes_per_second = 0;
  std::string separators = ":";
  size_t prefix_parts = 1;
  size_t top = 20;
};

// backup_commands.cc
Repository OpenForReading(const AdminOptions& options);
BackupId NewestBackup(const Repository& repository);
ExitCode MakeKey(const AdminOptions& options);
ExitCode MakeBackup(const AdminOptions& options);
ExitCode ListBackups(const AdminOptions& options);
ExitCode VerifyBackups(const AdminOptions& options);

// restore_commands.cc
ExitCode RestoreBackup(const AdminOptions& options);
ExitCode ShowHistory(const AdminOptions& options);

// data_commands.cc
struct StoreOptions;
StoreOptions OptionsForReading(const AdminOptions& options);
ExitCode CheckData(const AdminOptions& options);
ExitCode RepairData(const AdminOptions& options);
ExitCode ImportData(const AdminOptions& options);
ExitCode ExportData(const AdminOptions& options);

// cluster_nodes.cc
ExitCode CreateCluster(const AdminOptions& options);
ExitCode AddNode(const AdminOptions& options);
ExitCode ReplaceNode(const AdminOptions& options);
ExitCode FailOverShard(const AdminOptions& options);
ExitCode PromoteCluster(const AdminOptions& options);
ExitCode RecoverCluster(const AdminOptions& options);

// cluster_status.cc
ExitCode ShowCluster(const AdminOptions& options);
// `needs_links` says whether a shard that is to follow a Redis, and does not, makes the command fail.
ExitCode ReportOnCluster(const AdminOptions& options, bool needs_links);

// cluster_moves.cc
ExitCode RebalanceCluster(const AdminOptions& options);
ExitCode RemoveNode(const AdminOptions& options);

// Each has a file of its own.
ExitCode RunPreflight(const AdminOptions& options);
ExitCode CompareServers(const AdminOptions& options);
ExitCode ShowUsage(const AdminOptions& options);

}  // namespace scoria
