// RocksDB 7.8.3 is sound only under some rules, which docs/architecture.md lists.
#include <fcntl.h>
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <rocksdb/table.h>
#include <unistd.h>

#include <filesystem>
#include <map>

#include "base/errors.h"
#include "storage/rocks/options.h"
#include "tests/support/faulty_files.h"
#include "tests/support/paths.h"

namespace scoria {
namespace {

constexpr int kFiles = 4;
constexpr int kRowsPerFile = 4000;

std::string RowKey(int number) { return MetadataRowKey(1, fmt::format("{:06}", number)); }

class RocksDbRules : public testing::Test {
 protected:
  RocksDbRules() { Reopen(); }

  void Reopen() {
    disk_.reset();
    disk_.emplace(DiskOptions{.path = directory_.path(), .env = files_.env()});
  }

  void Write(int first, int count, bool sync = false) {
    std::vector<Row> rows;
    std::vector<const Row*> batch;
    rows.reserve(count);
    batch.reserve(count);
    for (int i = first; i < first + count; ++i) batch.push_back(&rows.emplace_back(RowKey(i), std::string(500, 'v')));
    disk_->Write(batch, sync);
  }

  // Several files in one level, each with several index partitions, and nothing in the cache.
  void FillCold() {
    for (int file = 0; file < kFiles; ++file) {
      Write(file * kRowsPerFile, kRowsPerFile);
      disk_->Compact({RowKey(file * kRowsPerFile), RowKey((file + 1) * kRowsPerFile - 1)});
    }
    Reopen();
  }

  TempDirectory directory_;
  FaultyFiles files_;
  std::optional<Disk> disk_;
};

// Replies go out on this signal, and RocksDB's documentation does not say that it follows the sync.
TEST_F(RocksDbRules, ARowIsCalledLoggedOnlyOnceItIsWrittenAndSynced) {
  const Row row(RowKey(1), "value");
  const Row* const batch[] = {&row};
  int calls = 0;
  for (const auto fail : {&FaultyFiles::FailWrite, &FaultyFiles::FailSync}) {
    (files_.*fail)(0);
    EXPECT_THROW(disk_->Write(batch, /*sync=*/true, [&] { ++calls; }), StorageError);
    EXPECT_EQ(calls, 0);
    Reopen();
  }
  disk_->Write(batch, /*sync=*/true, [&] { ++calls; });
  EXPECT_EQ(calls, 1);
}

TEST_F(RocksDbRules, ScanThatCannotReadTheNextFileFailsRatherThanEndsEarly) {
  FillCold();
  const auto count_across_files = [&] {
    int rows = 0;
    for (auto row = disk_->Scan({RowKey(kRowsPerFile - 2), RowKey(kRowsPerFile + 2)}); row.valid(); row.Next()) ++rows;
    return rows;
  };
  int failures = 0;
  for (uint64_t spared = 0; spared < 4; ++spared) {
    Reopen();
    files_.FailTableRead(spared);
    try {
      EXPECT_EQ(count_across_files(), 4);
    } catch (const StorageError&) {
      ++failures;
    }
  }
  EXPECT_GE(failures, 2);
}

TEST_F(RocksDbRules, ReadThatMayNotWaitTouchesNoDisk) {
  FillCold();
  const uint64_t reads = files_.table_reads();
  for (int i = 0; i < kFiles * kRowsPerFile; i += 997) EXPECT_EQ(disk_->GetIfCached(RowKey(i)).has_value(), false);
  EXPECT_EQ(files_.table_reads(), reads);

  ASSERT_TRUE(disk_->Get(RowKey(5000)).exists());
  EXPECT_EQ(disk_->GetIfCached(RowKey(5000)).value().value(), std::string(500, 'v'));
}

TEST_F(RocksDbRules, ReadThatMayNotWaitNeverCallsAStoredRowMissing) {
  EXPECT_EQ(DatabaseOptions({}, nullptr).max_open_files, -1);
  FillCold();
  for (int i = 0; i < kFiles * kRowsPerFile; i += 13) {
    const std::optional<Row> row = disk_->GetIfCached(RowKey(i));
    ASSERT_EQ((row ? *row : disk_->Get(RowKey(i))).value().size(), 500U) << i;
  }
}

// On the real file system. Which reads it refuses is up to the kernel, and the answers must not be.
TEST_F(RocksDbRules, ManyRowsComeRightWhetherOrNotTheKernelHasThem) {
  FillCold();
  for (const auto& file : std::filesystem::directory_iterator(directory_.path())) {
    const int descriptor = open(file.path().c_str(), O_RDONLY);
    fdatasync(descriptor);
    posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
    close(descriptor);
  }
  disk_.reset();
  disk_.emplace(DiskOptions{.path = directory_.path()});
  std::vector<std::string> wanted;
  std::map<std::string, size_t> expected;
  for (int i = 0; i < kFiles * kRowsPerFile + 500; i += 37) {
    expected[wanted.emplace_back(RowKey(i))] = i < kFiles * kRowsPerFile ? 500 : 0;
  }
  std::map<std::string, size_t> found;
  disk_->GetMany(wanted, [&](const Row& row) { found[std::string(row.key())] = row.value().size(); });
  EXPECT_EQ(found, expected);
}

TEST_F(RocksDbRules, SyncAfterAFailedLogWriteIsAnErrorAndNotAnAbort) {
  Write(0, 10, /*sync=*/true);
  files_.FailLogWrites(true);
  EXPECT_THROW(Write(10, 10), StorageError);
  EXPECT_THROW(Write(20, 10, /*sync=*/true), StorageError);
  disk_.reset();
  files_.FailLogWrites(false);
  Reopen();
  EXPECT_TRUE(disk_->Get(RowKey(9)).exists());
  EXPECT_FALSE(disk_->Get(RowKey(20)).exists());
}

TEST_F(RocksDbRules, UnsoundOptionsStayOff) {
  const auto cache = NewBlockCache({});
  const rocksdb::DBOptions database = DatabaseOptions({}, nullptr);
  EXPECT_FALSE(database.manual_wal_flush);
  EXPECT_FALSE(database.track_and_verify_wals_in_manifest);
  EXPECT_EQ(database.wal_compression, rocksdb::kNoCompression);
  EXPECT_EQ(database.recycle_log_file_num, 0U);
  EXPECT_FALSE(database.atomic_flush);
  EXPECT_EQ(database.row_cache, nullptr);
  for (const Family family : kFamilies) {
    const rocksdb::ColumnFamilyOptions options = FamilyOptions(family, {}, cache);
    const auto& table = *options.table_factory->GetOptions<rocksdb::BlockBasedTableOptions>();
    EXPECT_NE(options.compaction_pri, rocksdb::kRoundRobin);
    EXPECT_EQ(options.periodic_compaction_seconds + options.ttl, 0U);
    EXPECT_TRUE(table.whole_key_filtering);
    EXPECT_EQ(table.format_version, 5U);
  }
}

}  // namespace
}  // namespace scoria
