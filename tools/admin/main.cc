#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "base/log.h"
#include "base/numbers.h"
#include "base/system.h"
#include "base/text.h"
#include "base/version.h"
#include "encoding/bytes.h"
#include "storage/backup/instant.h"
#include "storage/backup/location.h"
#include "storage/backup/timeline.h"
#include "storage/log/effects.h"
#include "storage/rocks/budget.h"
#include "tools/admin/commands.h"
#include "tools/admin/terminal.h"

namespace scoria {
namespace {

using AdminCommand = ExitCode (*)(const AdminOptions&);

void AddServerFlags(CLI::App& command, ServerAddress& server) {
  command.set_help_flag("--help", "Print this help message and exit");  // As in redis-cli, -h is the host.
  command.add_option("-h,--host", server.address.host, "The server's address")->capture_default_str();
  command.add_option("-p,--port", server.address.port, "Its port")->check(CLI::Range(0, 65535))->capture_default_str();
  command.add_option("-s,--socket", server.socket, "Its Unix socket, instead of those");
  command.add_option("--user", server.user, "An ACL user")->capture_default_str();
  command.add_option("-a,--password,--pass", server.password, "The user's password")->envname("REDISCLI_AUTH");
}

// HOST:PORT, with brackets around an IPv6 address.
Address ParseAddress(const std::string& flag, const std::string& text) {
  const size_t colon = text.rfind(':');
  const std::string host = HostOf(text);
  const uint64_t port = colon == std::string::npos ? 0 : ParseUint64(text.substr(colon + 1)).value_or(0);
  if (!IsHostName(host) || port == 0 || port > UINT16_MAX) throw CLI::ValidationError(flag, "expected HOST:PORT");
  return {host, static_cast<int64_t>(port)};
}

// `flag` names the server, and starts the names of the others.
CLI::Option* AddRemoteFlags(CLI::App& command, const std::string& flag, ServerAddress& server) {
  const auto set_address = [flag, &server](const std::string& text) {
    server.address = ParseAddress(flag, text);
    server.timeout = std::chrono::minutes(1);
  };
  CLI::Option* const address =
      command.add_option_function<std::string>(flag, set_address, "HOST:PORT of a Redis, a Valkey or a Scoria");
  command.add_option(flag + "-user", server.user, "An ACL user there");
  command.add_option(flag + "-password", server.password, "Its password")
      ->envname(Uppercase(flag.substr(2)) + "_PASSWORD");
  CLI::Option* const tls =
      command.add_option(flag + "-cacert", server.tls.ca_cert_file, "Use TLS, and trust the authorities in this file");
  CLI::Option* const cert =
      command.add_option(flag + "-cert", server.tls.cert_file, "A certificate to show it")->needs(tls);
  command.add_option(flag + "-key", server.tls.key_file, "The certificate's private key")->needs(cert);
  return address;
}

void AddMemoryFlag(CLI::App& command, AdminOptions& options) {
  command.add_option("--maxmemory", options.maxmemory, "The budget for RAM, 1gb by default")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false))
      ->check(CLI::Range(MemoryBudget::kMinimum, uint64_t{INT64_MAX}));
}

void AddStoreFlags(CLI::App& command, AdminOptions& options) {
  command.add_option("--databases", options.databases, "As the server's")
      ->check(CLI::Range(DbIndex{1}, kMaxDatabases))
      ->capture_default_str();
  AddMemoryFlag(command, options);
}

// Makes the refusal of a value a mistake of usage.
void CheckUsage(const char* flag, absl::FunctionRef<void()> check) try {
  check();
} catch (const std::runtime_error& error) {
  throw CLI::ValidationError(flag, error.what());
}

void AddRepositoryFlags(CLI::App& command, const char* flag, RepositoryOptions& repository) {
  const auto check = [flag](const std::string& location) { CheckUsage(flag, [&] { ParseS3Location(location); }); };
  command.add_option(flag, repository.location, "The repository: a folder, or s3://bucket/prefix")
      ->required()
      ->each(check);
  command.add_option("--key-file", repository.key_file, "Its key, if it is encrypted");
  command.add_option("--max-rate", repository.transfer.bytes_per_second, "The most bytes a second, such as 50mb")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false))
      ->check(CLI::Range(0, 0) | CLI::Range(TransferOptions::kLowestRate, INT64_MAX));
}

void AddRestoreFlags(CLI::App& command, AdminOptions& options) {
  command.add_option("--id", options.id, "The backup, if not the newest")->check(CLI::PositiveNumber);
  // A date and a time may come without quotes.
  const auto set_until = [&options](const std::vector<std::string>& words) {
    const std::string text = fmt::format("{}", fmt::join(words, " "));
    CheckUsage("--until",
               [&] { options.until_us = EqualsIgnoringCase(text, "latest") ? kLatest : ParseInstant(text); });
  };
  CLI::Option* const until = command.add_option_function<std::vector<std::string>>(
      "--until", set_until, "Replay the archive up to a time in ISO 8601, or `latest`");
  command.add_option("--era", options.era, "Whose records, where `history` shows two servers at that time")
      ->needs(until);
}

void AddUsageFlags(CLI::App& command, AdminOptions& options) {
  AddServerFlags(command, options.server);
  command.add_option("--dir", options.directory, "A checkpoint, or a stopped server's directory, instead of a server");
  AddStoreFlags(command, options);
  command.add_option("--separators", options.separators, "The characters that end a part of a key")
      ->capture_default_str();
  command.add_option("--depth", options.prefix_parts, "The parts in a prefix")
      ->check(CLI::Range(1, 100))
      ->capture_default_str();
  command.add_option("--top", options.top, "How many prefixes and keys to list")
      ->check(CLI::Range(1, 100'000))
      ->capture_default_str();
}

void AddClusterFlags(CLI::App& command, AdminOptions& options) {
  EtcdConfig& etcd = options.etcd;
  const auto set_urls = [&etcd](const std::string& text) {
    CheckUsage("--etcd", [&] { etcd.urls = ParseEtcdUrls(text); });
  };
  command.add_option_function<std::string>("--etcd", set_urls, "The URLs of etcd's members, with commas between them")
      ->required();
  command.add_option("--name,--cluster-name", etcd.name, "The servers' cluster-name")->capture_default_str();
  command.add_option("--etcd-user", etcd.user, "The user to log in to etcd as");
  command.add_option("--etcd-password", etcd.password, "Its password")->envname("ETCDCTL_PASSWORD");
  command.add_option("--etcd-cacert", etcd.ca_cert_file, "The authorities that etcd's certificates come from");
  command.add_option("--etcd-cert", etcd.cert_file, "A certificate to show to etcd");
  command.add_option("--etcd-key", etcd.key_file, "Its private key");
  ServerAddress& server = options.server;
  command.add_option("--user", server.user, "An ACL user of every node, which may run REPLCONF and CLUSTER");
  command.add_option("-a,--password,--pass", server.password, "The user's password")->envname("REDISCLI_AUTH");
  command.add_option("--cacert", server.tls.ca_cert_file,
                     "Reach the nodes by TLS, and trust the authorities in this file");
  command.add_option("--cert", server.tls.cert_file, "A certificate to show them");
  command.add_option("--key", server.tls.key_file, "Its private key");
}

void AddClusterCommands(CLI::App& cluster, AdminOptions& options, AdminCommand& chosen) {
  cluster.require_subcommand(1);
  // `servers` is the most that it takes, or -1 for any number.
  const auto add = [&](const char* name, AdminCommand run, int servers, const char* summary) -> CLI::App& {
    CLI::App& command = *cluster.add_subcommand(name, summary)->callback([&chosen, run] { chosen = run; });
    AddClusterFlags(command, options);
    const auto set_nodes = [&options](const std::vector<std::string>& words) {
      for (const std::string& word : words) options.nodes.push_back(ParseAddress("server", word));
    };
    if (servers != 0) {
      command.add_option_function<std::vector<std::string>>("server", set_nodes, "HOST:PORT")
          ->expected(1, servers)
          ->required();
    }
    return command;
  };
  CLI::App& create = add("create", CreateCluster, -1, "Make a cluster of these servers, the primaries first");
  create.add_option("--replicas", options.replicas, "For each primary")
      ->check(CLI::Range(0, 100))
      ->capture_default_str();
  create.add_option("--term-ms", options.term_ms, "How long a primary may be silent before it is replaced")
      ->check(CLI::Range(500, 600'000))
      ->capture_default_str();
  AddRemoteFlags(create, "--follow", options.source)
      ->description("HOST:PORT of a node of a Redis Cluster, whose primaries the shards are to follow");
  add("status", ShowCluster, 0, "Show the shards and their nodes");
  const auto set_primary = [&options](const std::string& text) {
    options.replica_of = ParseAddress("--replica-of", text);
  };
  add("add", AddNode, 1, "Add an empty server, as a new shard or as a replica")
      .add_option_function<std::string>("--replica-of", set_primary, "HOST:PORT of its primary");
  for (CLI::App* const mover :
       {&add("rebalance", RebalanceCluster, 0, "Move slots until the shards hold about as many bytes"),
        &add("remove", RemoveNode, 1, "Remove a replica; or a primary's whole shard, once its slots have moved")}) {
    mover->add_option("--max-rate", options.move_bytes_per_second, "The most bytes a second, such as 50mb")
        ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false));
  }
  add("failover", FailOverShard, 1, "Make this replica the primary, or have this primary make way, and lose no write")
      .add_flag("--takeover", options.takeover,
                "Promote a replica that is out of sync. Its primary must be gone for good");
  add("replace", ReplaceNode, 2, "Give a shard whose only server is gone for good to another, restored from its backup")
      .add_flag("--force", options.force, "Even if that one is empty, or its data is of other slots");
  add("promote", PromoteCluster, 0, "Stop following a Redis Cluster, and take writes");
  add("recover", RecoverCluster, 1, "Give an etcd that has lost the map the one that the nodes have");
}

// Parsing fills `options` and sets `chosen`.
void AddCommands(CLI::App& app, AdminOptions& options, AdminCommand& chosen) {
  const auto add = [&](const char* name, AdminCommand run, const char* summary) -> CLI::App& {
    return *app.add_subcommand(name, summary)->callback([&chosen, run] { chosen = run; });
  };
  const auto add_directory = [&](CLI::App& command) {
    command.add_option("--dir", options.directory, "The data directory")->required();
  };

  CLI::App& backup = add("backup", MakeBackup, "Back up a running server on this machine");
  AddServerFlags(backup, options.server);
  AddRepositoryFlags(backup, "--to", options.repository);
  backup.add_option("--keep", options.keep, "Then remove all but this many backups")->check(CLI::PositiveNumber);
  add("keygen", MakeKey, "Make a key to encrypt backups with")
      .add_option("file", options.file, "The key file, which must not exist")
      ->required();
  AddRepositoryFlags(add("list", ListBackups, "List the backups in a repository"), "repository", options.repository);
  AddRepositoryFlags(add("history", ShowHistory, "Show which times can be restored, and who flushed a database when"),
                     "repository", options.repository);
  CLI::App& verify = add("verify", VerifyBackups, "Read every byte of a repository, and look for gaps in its archive");
  AddRepositoryFlags(verify, "repository", options.repository);
  CLI::App& restore =
      add("restore", RestoreBackup, "Restore a backup or an instant into a directory that holds no data");
  AddRepositoryFlags(restore, "--from", options.repository);
  add_directory(restore);
  AddRestoreFlags(restore, options);
  for (CLI::App* const reader : {&verify, &restore}) {
    reader->add_flag("--no-lock", options.no_lock, "Do not keep pruning away, which needs the right to write to S3");
  }
  add_directory(add("check", CheckData, "Check every checksum, count, index and tree of a stopped server"));
  add_directory(add("repair", RepairData, "Cut a damaged write-ahead log, and say which writes that loses"));

  AddUsageFlags(add("usage", ShowUsage, "Show what fills the disk, by database, type, prefix and key"), options);

  AddClusterCommands(*app.add_subcommand("cluster", "Make and change a cluster on etcd"), options, chosen);
  CLI::App& preflight = add("preflight", RunPreflight, "Say what of a live Redis or Valkey would not carry over");
  AddRemoteFlags(preflight, "--source", options.source)->required();
  AddMemoryFlag(preflight, options);
  CLI::App& compare = add("compare", CompareServers, "Check that two live servers hold the same data");
  AddRemoteFlags(compare, "--source", options.source)->required();
  AddRemoteFlags(compare, "--target", options.target)->required();
  compare.add_option("--patience", options.patience_s, "For how many seconds to look again at keys that differ")
      ->check(CLI::Range(0, 86400))
      ->capture_default_str();
  CLI::App& importing = add("import", ImportData, "Load RDB files into a directory that holds no data");
  importing.add_option("file", options.files, "The RDB file, or one for each shard of a cluster")->required();
  add_directory(importing);
  AddStoreFlags(importing, options);
  CLI::App& exporting = add("export", ExportData, "Write a stopped server's data, or a checkpoint's, as an RDB file");
  exporting.add_option("--to", options.file, "The RDB file")->required();
  add_directory(exporting);
  exporting.add_flag("--skip-filters", options.skip_filters,
                     "Leave out Bloom and Cuckoo filters, which Redis cannot load");
  AddStoreFlags(exporting, options);
}

ExitCode Main(int argc, char** argv) try {
  CLI::App app("Backs up, restores, checks, repairs and moves Scoria's data.", "scoria-admin");
  app.footer("Exit codes: 0 done, 1 failed, 2 bad usage, 3 found damage, a difference or an obstacle.");
  app.set_version_flag("--version", fmt::format("Scoria {}", ScoriaVersion()));
  app.require_subcommand(1);
  AdminOptions options;
  AdminCommand chosen = nullptr;
  AddCommands(app, options, chosen);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitCode::kDone : ExitCode::kBadUsage;
  }
  SetLogLevel(LogLevel::kNothing);
  RaiseOpenFileLimit();
  return chosen(options);
} catch (const CorruptData& error) {
  PrintError(error.what());
  return ExitCode::kFoundDamage;
} catch (const std::exception& error) {
  PrintError(error.what());
  return ExitCode::kFailed;
}

}  // namespace
}  // namespace scoria

int main(int argc, char** argv) { return static_cast<int>(scoria::Main(argc, argv)); }
