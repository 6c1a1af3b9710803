// A server in this process, and a repository to back it up into.
#pragma once

#include <gmock/gmock.h>

#include <filesystem>

#include "storage/backup/jobs.h"
#include "tests/support/command_test.h"

namespace scoria {

class BackupService;

inline auto Fails(const std::string& words) {
  return testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr(words));
}

// Runs scoria-admin, and returns what it said.
std::string Admin(int expected_code, Words arguments);
// The reply of a server that starts from `directory`, which must also pass the check.
Value AskCopy(const std::string& directory, std::string_view command = "GET k");
void FlipBit(const std::string& path, size_t at);
std::vector<std::filesystem::path> FilesIn(const std::string& folder);  // The largest first.
std::string Noise(size_t bytes, uint64_t seed);

class BackupTest : public CommandTest {
 protected:
  BackupService& service();
  int64_t NowUs();
  std::string Info(std::string_view field) { return InfoField(Run("INFO persistence"), field); }
  // Opens the server again, with the repository as its backup-dir.
  void Restart(std::string_view flags = "");
  void Encrypt();
  void Fill(int values, size_t bytes = 1000);

  Repository Open(Repository::Access access = Repository::Access::kRead) const { return {options_, access}; }
  BackupResult Add(uint64_t keep = 0, const Progress& progress = IgnoreProgress);
  Findings Verified() const;
  Value AskBackup(BackupId id, std::string_view command = "GET k") const;

  TempDirectory elsewhere_;
  RepositoryOptions options_{.location = elsewhere_ / "repository"};
  uint64_t filled_ = 0;
};

}  // namespace scoria
