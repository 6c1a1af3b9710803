#include "tests/backup/backup_test.h"

#include <fmt/core.h>

#include <random>

#include "base/text.h"
#include "server/commands/subsystems.h"
#include "storage/backup/backup_service.h"
#include "storage/engine/store.h"
#include "tests/support/check_store.h"
#include "tests/support/process.h"

namespace scoria {

namespace fs = std::filesystem;

std::string Admin(int expected_code, Words arguments) {
  arguments.insert(arguments.begin(), ProgramPath("scoria-admin"));
  Process admin(arguments);
  EXPECT_EQ(admin.Wait(), expected_code) << admin.output();
  return admin.output();
}

Value AskCopy(const std::string& directory, std::string_view command) {
  const FakeClock clock;
  TestServer server(clock, "--dir " + Quote(directory));
  EXPECT_THAT(CheckStore(server->store()), testing::IsEmpty());
  return LocalClient(*server).Run(command);
}

void FlipBit(const std::string& path, size_t at) {
  std::string bytes = ReadFile(path);
  bytes.at(at) ^= 1;
  File(path, File::Mode::kUpdate).WriteAt(at, bytes.substr(at, 1));
}

std::vector<fs::path> FilesIn(const std::string& folder) {
  std::vector<fs::path> files(fs::directory_iterator(folder), {});
  std::ranges::sort(files, std::greater(), [](const fs::path& file) { return fs::file_size(file); });
  return files;
}

std::string Noise(size_t bytes, uint64_t seed) {
  std::vector<uint64_t> words(bytes / 8 + 1);
  std::ranges::generate(words, std::mt19937_64(seed));
  return {reinterpret_cast<const char*>(words.data()), bytes};
}

BackupService& BackupTest::service() { return server().subsystems().backups; }
int64_t BackupTest::NowUs() { return server().store().clock().NowUs(); }

void BackupTest::Restart(std::string_view flags) {
  Reopen(fmt::format("--backup-dir {} --backup-key-file {} {}", Quote(options_.location), Quote(options_.key_file),
                     flags));
}

void BackupTest::Encrypt() { BackupKey::Generate(options_.key_file = elsewhere_ / "key"); }

void BackupTest::Fill(int values, size_t bytes) {
  for (; values > 0; --values, ++filled_) Run({"SET", fmt::format("filler{}", filled_), Noise(bytes, filled_)});
}

BackupResult BackupTest::Add(uint64_t keep, const Progress& progress) {
  Repository repository = Open(Repository::Access::kWrite);
  const TemporaryCheckpoint checkpoint(service().checkpoints());
  return BackUp(repository, {checkpoint.path(), NowUs(), keep}, progress);
}

Findings BackupTest::Verified() const {
  Repository repository = Open();
  return Verify(repository);
}

Value BackupTest::AskBackup(BackupId id, std::string_view command) const {
  const TempDirectory target;
  Restore(Open(), {.base = {id}}, target.path());
  return AskCopy(target.path(), command);
}

}  // namespace scoria
