#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "base/log.h"
#include "base/system.h"
#include "base/version.h"
#include "encoding/bytes.h"
#include "storage/rocks/budget.h"
#include "tools/admin/commands.h"
#include "tools/admin/terminal.h"

namespace scoria {
namespace {

using AdminCommand = ExitCode (*)(const AdminOptions&);

void AddServerFlags(CLI::App& command, ServerAddress& server) {
  command.set_help_flag("--help", "Print this help message and exit");  // As in redis-cli, -h is the host.
  command.add_option("-h,--host", server.host, "The server's address on this machine")->capture_default_str();
  command.add_option("-p,--port", server.port, "Its port")->capture_default_str();
  command.add_option("-s,--socket", server.socket, "Its Unix socket, instead of those");
  command.add_option("--user", server.user, "An ACL user that may run CHECKPOINT")->capture_default_str();
  command.add_option("-a,--password,--pass", server.password, "The user's password")->envname("REDISCLI_AUTH");
}

void AddStoreFlags(CLI::App& command, AdminOptions& options) {
  command.add_option("--databases", options.databases, "As the server's")
      ->check(CLI::Range(1, 4096))
      ->capture_default_str();
  command.add_option("--maxmemory", options.maxmemory, "The budget for RAM, 1gb by default")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false))
      ->check(CLI::Range(MemoryBudget::kMinimum, uint64_t{INT64_MAX}));
}

// Parsing fills `options` and sets `chosen`.
void AddCommands(CLI::App& app, AdminOptions& options, AdminCommand& chosen) {
  const auto add = [&](const char* name, AdminCommand run, const char* summary) -> CLI::App& {
    return *app.add_subcommand(name, summary)->callback([&chosen, run] { chosen = run; });
  };
  const auto add_repository = [&](CLI::App& command, const char* flag) {
    command.add_option(flag, options.repository, "The backup repository")->required();
  };
  const auto add_directory = [&](CLI::App& command) {
    command.add_option("--dir", options.directory, "The data directory")->required();
  };

  CLI::App& backup = add("backup", BackUp, "Back up a running server on this machine");
  AddServerFlags(backup, options.server);
  add_repository(backup, "--to");
  backup.add_option("--keep", options.keep, "Then remove all but this many backups")->check(CLI::PositiveNumber);
  add_repository(add("list", ListBackups, "List the backups in a repository"), "repository");
  add_repository(add("verify", VerifyBackups, "Read every byte of every backup in a repository"), "repository");
  CLI::App& restore = add("restore", RestoreBackup, "Restore a backup into a directory that holds no data");
  add_repository(restore, "--from");
  add_directory(restore);
  restore.add_option("--id", options.id, "The backup, if not the newest")->check(CLI::PositiveNumber);
  add_directory(add("check", CheckData, "Check every checksum, count, index and tree of a stopped server"));
  add_directory(add("repair", RepairData, "Cut a damaged write-ahead log, and say which writes that loses"));

  CLI::App& importing = add("import", ImportData, "Load Redis's RDB file into a directory that holds no data");
  importing.add_option("file", options.file, "The RDB file")->required();
  add_directory(importing);
  AddStoreFlags(importing, options);
  CLI::App& exporting = add("export", ExportData, "Write a stopped server's data, or a checkpoint's, as an RDB file");
  exporting.add_option("--to", options.file, "The RDB file")->required();
  add_directory(exporting);
  exporting.add_flag("--skip-filters", options.skip_filters, "Leave out Bloom and Cuckoo filters, rather than fail");
  AddStoreFlags(exporting, options);
}

ExitCode Main(int argc, char** argv) try {
  CLI::App app("Backs up, restores, checks, repairs, imports and exports Scoria's data.", "scoria-admin");
  app.footer("Exit codes: 0 done, 1 failed, 2 bad usage, 3 found damage.");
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
