#include <fmt/chrono.h>

#include <filesystem>

#include "base/checksum.h"
#include "base/clock.h"
#include "base/text.h"
#include "encoding/bytes.h"
#include "storage/backup/jobs.h"
#include "storage/backup/location.h"
#include "storage/backup/s3_client.h"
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
  const std::optional<S3Location> s3 = ParseS3Location(repository);
  const std::string place = s3 ? s3->bucket + '/' + s3->prefix : std::filesystem::canonical(repository).string();
  return "backup-" + Checksum::Of(place).substr(0, 16);
}

std::string Utc(int64_t time_ms) { return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(time_ms / 1000)); }

}  // namespace

Repository OpenForReading(const AdminOptions& options) try {
  return {options.repository, options.no_lock ? Repository::Access::kLook : Repository::Access::kRead};
} catch (const S3Error& error) {
  if (error.code() != "AccessDenied") throw;
  throw StorageError(fmt::format("{}. With credentials that can only read, give --no-lock", error.what()));
}

BackupId NewestBackup(const Repository& repository) {
  const std::vector<BackupId> ids = repository.Ids();
  if (ids.empty()) throw std::runtime_error("the repository has no backups");
  return ids.back();
}

ExitCode MakeKey(const AdminOptions& options) {
  const BackupKey key = BackupKey::Generate(options.file);
  PrintLine(fmt::format("Made the key {} in {}. Keep a copy off this machine: without it, nothing can be restored.",
                        key.id(), Quote(options.file)));
  return ExitCode::kDone;
}

ExitCode MakeBackup(const AdminOptions& options) {
  Repository repository(options.repository, Repository::Access::kWrite);
  const BorrowedCheckpoint checkpoint(options.server, CheckpointNameFor(repository.location()));
  if (!DataDirectory::HoldsData(checkpoint.path())) {
    throw std::runtime_error(fmt::format("cannot see {}: run this on the server's machine", Quote(checkpoint.path())));
  }
  const BackupResult made =
      BackUp(repository, {checkpoint.path(), Clock::System().NowUs(), options.keep}, ShowProgress);
  PrintLine(fmt::format("Made backup {}: {} bytes, of which {} were new.", made.id, made.bytes, made.copied_bytes));
  if (!made.unpruned.empty()) PrintError("older backups were not removed: " + made.unpruned);
  return ExitCode::kDone;
}

ExitCode ListBackups(const AdminOptions& options) {
  const Repository repository(options.repository, Repository::Access::kLook);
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
  Repository repository = OpenForReading(options);
  const BackupId newest = NewestBackup(repository);
  const Findings findings = Verify(repository, ShowProgress);
  for (const std::string& problem : findings.problems) PrintLine(problem);
  for (const std::string& remark : findings.remarks) PrintLine(remark);
  if (!findings.problems.empty()) return ExitCode::kFoundDamage;
  PrintLine(fmt::format("Every backup is whole. The newest is backup {}.", newest));
  return ExitCode::kDone;
}

}  // namespace scoria
