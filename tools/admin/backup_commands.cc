#include <fmt/chrono.h>

#include <filesystem>

#include "base/checksum.h"
#include "base/clock.h"
#include "base/text.h"
#include "encoding/bytes.h"
#include "storage/backup/repository.h"
#include "storage/rocks/data_directory.h"
#include "tools/admin/commands.h"
#include "tools/admin/terminal.h"

namespace scoria {
namespace {

// A checkpoint on a running server, for as long as this lives.
class BorrowedCheckpoint {
 public:
  // One of that name may be left from a run that was killed.
  BorrowedCheckpoint(const ServerAddress& server, std::string name) : server_(server), name_(std::move(name)) {
    Run("DELETE");
    const Value reply = Run("CREATE");
    if (reply.kind != Value::Kind::kBulk) throw std::runtime_error("the server made no checkpoint: " + reply.text);
    path_ = reply.text;
  }
  BorrowedCheckpoint(const BorrowedCheckpoint&) = delete;

  ~BorrowedCheckpoint() {
    try {
      if (const Value reply = Run("DELETE"); reply.kind == Value::Kind::kError) throw std::runtime_error(reply.text);
    } catch (const std::runtime_error& error) {
      PrintError(fmt::format("the checkpoint {} is left behind: {}", name_, error.what()));
    }
  }

  const std::string& path() const { return path_; }

 private:
  Value Run(const char* subcommand) const { return RunOnServer(server_, {"CHECKPOINT", subcommand, name_}); }

  const ServerAddress& server_;
  std::string name_;
  std::string path_;
};

// The same for every backup to a repository, whose lock keeps two from using it at once.
std::string CheckpointNameFor(const std::string& repository) {
  return "backup-" + Checksum::Of(std::filesystem::canonical(repository).string()).substr(0, 16);
}

std::string Utc(int64_t time_ms) { return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(time_ms / 1000)); }

BackupId Newest(const Repository& repository) {
  const std::vector<BackupId> ids = repository.Ids();
  if (ids.empty()) throw std::runtime_error("the repository has no backups");
  return ids.back();
}

}  // namespace

ExitCode BackUp(const AdminOptions& options) {
  Repository repository(options.repository, Repository::Access::kWrite);
  const int64_t time_ms = Clock::System().NowMs();
  const BorrowedCheckpoint checkpoint(options.server, CheckpointNameFor(options.repository));
  if (!DataDirectory::HoldsData(checkpoint.path())) {
    throw std::runtime_error(fmt::format("cannot see {}: run this on the server's machine", Quote(checkpoint.path())));
  }
  const Repository::Added added = repository.Add(checkpoint.path(), time_ms, ShowProgress);
  PrintLine(fmt::format("Made backup {}: {} bytes, of which {} were new.", added.id, added.bytes, added.copied_bytes));
  repository.Prune(options.keep);
  return ExitCode::kDone;
}

ExitCode ListBackups(const AdminOptions& options) {
  const Repository repository(options.repository, Repository::Access::kList);
  ExitCode code = ExitCode::kDone;
  for (const BackupId id : repository.Ids()) {
    try {
      const BackupManifest manifest = repository.Manifest(id);
      PrintLine(fmt::format("{}\t{}\t{} bytes\t{} files", id, Utc(manifest.time_ms), manifest.bytes(),
                            manifest.files.size()));
    } catch (const CorruptData& error) {
      PrintError(error.what());
      code = ExitCode::kFoundDamage;
    }
  }
  return code;
}

ExitCode VerifyBackups(const AdminOptions& options) {
  const Repository repository(options.repository, Repository::Access::kRead);
  const BackupId newest = Newest(repository);
  const std::vector<std::string> problems = repository.Verify(ShowProgress);
  for (const std::string& problem : problems) PrintLine(problem);
  if (!problems.empty()) return ExitCode::kFoundDamage;
  PrintLine(fmt::format("Every backup is whole. The newest is backup {}.", newest));
  return ExitCode::kDone;
}

ExitCode RestoreBackup(const AdminOptions& options) {
  const Repository repository(options.repository, Repository::Access::kRead);
  const BackupId id = options.id ? *options.id : Newest(repository);
  repository.Restore(id, options.directory, ShowProgress);
  PrintLine(fmt::format("Restored backup {}, of {}, into {}.", id, Utc(repository.Manifest(id).time_ms),
                        Quote(options.directory)));
  return ExitCode::kDone;
}

}  // namespace scoria
