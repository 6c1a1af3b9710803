// Opening a directory after a bad day (invariant I11). tests/storage/crash_history_test.cc tries many more.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "base/errors.h"
#include "storage/engine/engine.h"
#include "storage/engine/store.h"
#include "storage/maintenance/check.h"
#include "storage/maintenance/repair.h"
#include "storage/rocks/disk.h"
#include "tests/support/check_store.h"
#include "tests/support/fake_clock.h"
#include "tests/support/faulty_files.h"
#include "tests/support/test_server.h"
#include "tests/support/values.h"

namespace scoria {
namespace {

namespace fs = std::filesystem;

using testing::AllOf;
using testing::HasSubstr;

constexpr int kKeys = 1000;

class Recovery : public testing::Test {
 protected:
  // Too little for a flush.
  void Write(size_t value_bytes = 600) {
    LocalClient client(*server_);
    for (int i = 0; i < kKeys; ++i) {
      ASSERT_EQ(client.Run({"SET", fmt::format("k{}", i), std::string(value_bytes, 'v')}), Ok());
      ASSERT_EQ(client.Run({"RPUSH", "list", std::to_string(i)}), Integer(i + 1));
    }
  }

  // A large memtable is several lists, and each starts a log.
  void WriteTwoLogs() {
    server_.Reopen("--maxmemory 1gb");
    Write(12'000);
    ASSERT_EQ(Files(".log").size(), 2);
  }

  void Kill() {
    files_.CutPower();
    server_.Close();
    const auto written = FilesUnder(rows_);
    files_.LoseUnsyncedBytes();
    for (const auto& [path, bytes] : written) WriteFile(path, bytes);
  }

  std::vector<std::string> Files(std::string_view part_of_name) const {
    std::vector<std::string> paths;
    for (const auto& [path, bytes] : FilesUnder(rows_)) {
      if (path.find(part_of_name, rows_.size()) != std::string::npos && !bytes.empty()) paths.push_back(path);
    }
    return paths;
  }

  static void ZeroLastPage(const std::string& path) {
    std::string bytes = ReadFile(path);
    std::fill(bytes.end() - std::min<size_t>(bytes.size(), 4096), bytes.end(), 0);
    WriteFile(path, bytes);
  }

  void TearManifest() const {
    const std::string manifest = Files("MANIFEST").back();
    const std::string header("csum\x20\0\x01", 7);  // A checksum, a length of 32 and the type of a whole record.
    WriteFile(manifest, ReadFile(manifest) + header + std::string(32, '\0'));
  }

  // Returns how many keys it has.
  int64_t ExpectPrefix() {
    server_.Reopen();
    LocalClient client(*server_);
    const int64_t keys = std::ssize(client.Run("KEYS k*").elements);
    EXPECT_EQ(client.Run("DBSIZE"), Integer(keys + 1));
    EXPECT_EQ(client.Run(fmt::format("EXISTS k{} k{}", keys - 1, keys)), Integer(1));
    EXPECT_GE(std::ssize(client.Run("LRANGE list 0 -1").elements), keys - 1);
    EXPECT_THAT(CheckStore(server_->store()), testing::IsEmpty());
    return keys;
  }

  // However often it is tried, and by whatever.
  void ExpectRefusal(const testing::Matcher<std::string>& message, bool even_by_repair = true) {
    const auto before = FilesUnder(rows_);
    const auto refuses = testing::ThrowsMessage<StorageError>(message);
    for (int i = 0; i < 2; ++i) {
      EXPECT_THAT([&] { server_.Reopen(); }, refuses);
      EXPECT_THAT([&] { const Disk disk({.path = rows_, .opening = Opening::kReadOnly}); }, refuses);
      if (!even_by_repair) continue;
      EXPECT_THAT([&] { RepairLog(DataDirectory(server_.directory().path())); }, refuses);
    }
    EXPECT_TRUE(FilesUnder(rows_) == before);
  }

  FakeClock clock_;
  FaultyFiles files_;
  TestServer server_{clock_, "--maxmemory 32mb --appendfsync no", files_.env()};
  const std::string rows_ = server_.directory() / "rocksdb";
};

TEST_F(Recovery, AHoleInAnOlderLogEndsTheLogAndIsReported) {
  ASSERT_NO_FATAL_FAILURE(WriteTwoLogs());
  Kill();
  const std::string older = Files(".log").end()[-2];
  fs::resize_file(older, fs::file_size(older) / 2);
  testing::internal::CaptureStdout();
  const int64_t keys = ExpectPrefix();
  EXPECT_THAT(testing::internal::GetCapturedStdout(), AllOf(HasSubstr(older), HasSubstr("are dropped")));
  EXPECT_THAT(keys, AllOf(testing::Gt(0), testing::Lt(kKeys - 100)));
  EXPECT_EQ(ExpectPrefix(), keys);
}

TEST_F(Recovery, SoDoesOneInADirectoryThatTheFirstReleaseLeft) {
  ASSERT_NO_FATAL_FAILURE(WriteTwoLogs());
  Kill();
  fs::remove(rows_ + "/SYNCED");
  fs::resize_file(Files(".log").end()[-2], 100'000);
  EXPECT_LT(ExpectPrefix(), kKeys - 100);
}

TEST_F(Recovery, ZerosInPlaceOfUnsyncedBytesAreATornTail) {
  Write();
  Kill();
  ZeroLastPage(Files(".log").back());
  EXPECT_THAT(ExpectPrefix(), AllOf(testing::Gt(kKeys - 10), testing::Lt(kKeys)));
}

TEST_F(Recovery, ZerosInPlaceOfSyncedBytesNeedARepair) {
  Write();
  server_->store().log().Sync();
  Kill();
  ZeroLastPage(Files(".log").back());
  ExpectRefusal(AllOf(HasSubstr(Files(".log").back()), HasSubstr("scoria-admin repair --dir")), false);
  EXPECT_NE(RepairLog(DataDirectory(server_.directory().path())), std::nullopt);
  EXPECT_GT(ExpectPrefix(), kKeys - 10);
}

TEST_F(Recovery, ALogThatEndsBeforeACompactedTableIsRefused) {
  Write();
  server_->store().log().WaitUntilAllApplied();
  server_->store().engine().disk.Compact(RowsOf(Family::kMetadata));
  Kill();
  const std::string log = Files(".log").front();
  fs::resize_file(log, fs::file_size(log) / 2);
  ExpectRefusal(AllOf(HasSubstr(log), HasSubstr("does not agree with the tables")));
}

TEST_F(Recovery, WithoutCurrentNothingIsTouchedAndTheRemedyWorks) {
  Write();
  server_.Reopen();
  server_.Close();
  const std::string manifest = fs::path(Files("MANIFEST").back()).filename();
  fs::remove(rows_ + "/CURRENT");
  ExpectRefusal(AllOf(HasSubstr("CURRENT\" is missing"), HasSubstr("echo " + manifest)));
  WriteFile(rows_ + "/CURRENT", manifest + '\n');
  EXPECT_EQ(ExpectPrefix(), kKeys);
}

TEST_F(Recovery, AManifestThatIsCutShortIsRefused) {
  const std::string manifest = Files("MANIFEST").back();
  const uint64_t before_flush = fs::file_size(manifest);
  Write();
  server_->store().FlushMemtables();
  server_.Close();
  fs::resize_file(manifest, before_flush);
  ExpectRefusal(AllOf(HasSubstr(manifest), HasSubstr("cut short"), HasSubstr("restore")));
  fs::remove(rows_ + "/SYNCED");
  ExpectRefusal(AllOf(HasSubstr("MANIFEST"), HasSubstr("restore")));
}

TEST_F(Recovery, AManifestWhoseUnsyncedRecordEndsInZerosLosesNothing) {
  server_->store().FlushMemtables();
  Write();
  Kill();
  TearManifest();
  const auto before = FilesUnder(rows_);
  EXPECT_THAT(CheckDisk(Disk({.path = rows_, .opening = Opening::kReadOnly})), testing::IsEmpty());
  EXPECT_TRUE(FilesUnder(rows_) == before);
  for (int start = 0; start < 2; ++start) EXPECT_EQ(ExpectPrefix(), kKeys);
}

TEST_F(Recovery, SuchAManifestIsLeftAsItIsWhenTheLogIsRefused) {
  server_->store().FlushMemtables();
  Write();
  server_->store().log().Sync();
  Kill();
  TearManifest();
  ZeroLastPage(Files(".log").back());
  ExpectRefusal(HasSubstr("scoria-admin repair --dir"), false);
  EXPECT_NE(RepairLog(DataDirectory(server_.directory().path())), std::nullopt);
  EXPECT_GT(ExpectPrefix(), kKeys - 10);
}

TEST_F(Recovery, ACrashInTheVeryFirstStartIsNoLoss) {
  server_.Close();
  fs::remove_all(rows_);
  fs::create_directory(rows_);
  WriteFile(rows_ + "/MANIFEST-000001", "half");
  server_.Reopen();
  EXPECT_EQ(LocalClient(*server_).Run("SET k v"), Ok());
}

TEST_F(Recovery, CheckingChangesNoFile) {
  Write();
  Kill();
  const auto before = FilesUnder(rows_);
  EXPECT_THAT(CheckDisk(Disk({.path = rows_, .opening = Opening::kReadOnly})), testing::IsEmpty());
  EXPECT_TRUE(FilesUnder(rows_) == before);
}

TEST_F(Recovery, AReplayThatIsStoppedLosesNothing) {
  Write();
  Kill();
  const auto stop_half_way = [](std::string_view /*stage*/, uint64_t done, uint64_t total) {
    if (done > total / 2) throw Stopped();
  };
  EXPECT_THROW(Store({.directory = server_.directory().path(), .environment = {.progress = stop_half_way}}), Stopped);
  EXPECT_EQ(ExpectPrefix(), kKeys);
}

TEST_F(Recovery, ACrashWhileRowsAreBeingReplacedLeavesTheNewOnes) {
  Write();
  server_.Close();
  for (const bool old_rows_have_gone : {false, true}) {
    fs::rename(rows_, rows_ + ".new");
    if (!old_rows_have_gone) fs::create_directory(rows_), WriteFile(rows_ + "/CURRENT", "old");
    EXPECT_TRUE(DataDirectory::HoldsData(server_.directory().path()));
    EXPECT_EQ(ExpectPrefix(), kKeys);
    server_.Close();
  }
}

}  // namespace
}  // namespace scoria
