// What scoria-admin does. Each command prints its result, and throws if it cannot do its job.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tools/admin/server_link.h"

namespace scoria {

enum class ExitCode { kDone, kFailed, kBadUsage, kFoundDamage };

// Each command reads those that it has flags for.
struct AdminOptions {
  ServerAddress server;
  std::string repository;
  std::string directory;
  std::optional<uint64_t> id;  // The newest, if there is none.
  uint64_t keep = 0;
  std::string file;
  bool skip_filters = false;
  uint32_t databases = 16;
  uint64_t maxmemory = 1 << 30;
};

// backup_commands.cc
ExitCode BackUp(const AdminOptions& options);
ExitCode ListBackups(const AdminOptions& options);
ExitCode VerifyBackups(const AdminOptions& options);
ExitCode RestoreBackup(const AdminOptions& options);

// data_commands.cc
ExitCode CheckData(const AdminOptions& options);
ExitCode RepairData(const AdminOptions& options);
ExitCode ImportData(const AdminOptions& options);
ExitCode ExportData(const AdminOptions& options);

}  // namespace scoria
