// What clients see of a disk that is full, slow or damaged.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <random>
#include <thread>

#include "storage/maintenance/reclaimer.h"
#include "tests/support/fake_clock.h"
#include "tests/support/faulty_files.h"
#include "tests/support/test_server.h"
#include "tests/support/values.h"

namespace scoria {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::StartsWith;

const Value kOverLimit = Err("OOM command not allowed when used disk > 'maxdisk'.");
const Value kNearlyFull = Err("OOM command not allowed when the disk is nearly full.");

class DiskTrouble : public testing::Test {
 protected:
  static constexpr size_t kValueBytes = 4000;  // Few enough to stay in the key's row.

  Value Run(std::string_view line) { return client_->Run(line); }
  Value Run(const Words& words) { return client_->Run(words); }
  int64_t Info(std::string_view field) { return std::stoll(InfoField(Run("INFO"), field)); }

  // Incompressible, and the same each time.
  static std::string ValueOf(int number) {
    std::minstd_rand random(number + 1);
    std::string value(kValueBytes, '\0');
    for (char& byte : value) byte = static_cast<char>(random() >> 8);
    return value;
  }

  static std::string Name(std::string_view prefix, int number) { return fmt::format("{}{:04}", prefix, number); }

  void Fill(std::string_view prefix, int keys) {
    for (int i = 0; i < keys; ++i) ASSERT_EQ(Run({"SET", Name(prefix, i), ValueOf(i)}), Ok());
  }

  void Configure(std::string_view settings) {
    ASSERT_EQ(Run(fmt::format("CONFIG SET {}", settings)), Ok());
    server_->store().disk().FlushMemtables();
    server_->SampleSpace();
  }

  void EvictAll() {
    for (int round = 0; round < 100; ++round) server_->EvictKeys();
  }

  void Close() {
    client_.reset();
    server_.Close();
  }

  void Reopen() {
    Close();
    server_.Reopen();
    client_ = std::make_unique<LocalClient>(*server_);
  }

  std::string LargestFile(std::string_view extension) const {
    std::filesystem::directory_entry largest;
    for (const auto& file : std::filesystem::directory_iterator(server_.directory() / "rocksdb")) {
      if (file.path().extension() != extension) continue;
      if (largest.path().empty() || file.file_size() > largest.file_size()) largest = file;
    }
    return largest.path();
  }

  void DamageMiddleOf(const std::string& path) {
    std::string bytes = ReadFile(path);
    bytes[bytes.size() / 2] ^= 1;
    WriteFile(path, bytes);
  }

  FakeClock clock_;
  FaultyFiles files_;
  TestServer server_{clock_, "--maxmemory 32mb --loglevel nothing", files_.env()};
  std::unique_ptr<LocalClient> client_ = std::make_unique<LocalClient>(*server_);
};

TEST_F(DiskTrouble, AtMaxdiskGrowthIsRefusedUntilDataIsDeleted) {
  Fill("k", 300);
  Configure("maxdisk 800000");
  EXPECT_EQ(Run("SET a 1"), kOverLimit);
  EXPECT_EQ(Info("disk_full"), 1);
  EXPECT_EQ(Run("GET k0007"), Bulk(ValueOf(7)));
  for (int i = 0; i < 200; ++i) ASSERT_EQ(Run({"DEL", Name("k", i)}), Integer(1));
  server_->SampleSpace();
  EXPECT_GT(Info("disk_reclaimable"), 600'000);
  EXPECT_EQ(Run("SET a 1"), Ok());
}

TEST_F(DiskTrouble, TransactionsAreRefusedWholeAndMayStillDelete) {
  Fill("k", 10);
  for (const char* line : {"MULTI", "DEL k0000", "SET a 1"}) Run(line);
  server_->store().set_room(Room::kOverLimit);
  EXPECT_EQ(Run("EXEC"), Err("EXECABORT Transaction discarded because of: " + kOverLimit.text));
  Run("MULTI");
  EXPECT_EQ(Run("SET a 1"), kOverLimit);
  EXPECT_THAT(Run("EXEC").text, StartsWith("EXECABORT"));
  for (const char* line : {"MULTI", "DEL k0000"}) Run(line);
  EXPECT_EQ(Run("EXEC"), Array({Integer(1)}));
}

TEST_F(DiskTrouble, ScriptsAreRefusedByTheirFlagsOrAtTheirFirstWrite) {
  Configure("maxdisk 1");
  const auto eval = [&](const std::string& source) { return Run({"EVAL", source, "0"}); };
  EXPECT_THAT(eval("return redis.call('SET', 'a', 1)").text, StartsWith(kOverLimit.text));
  EXPECT_EQ(eval("redis.call('DEL', 'a') return redis.call('SET', 'a', 1)"), Ok());
  EXPECT_EQ(eval("#!lua\nreturn 1"), kOverLimit);
  EXPECT_EQ(eval("#!lua flags=no-writes\nreturn 1"), Integer(1));
  EXPECT_EQ(eval("#!lua flags=allow-oom\nreturn redis.call('SET', 'a', 2)"), Ok());
}

class Eviction : public DiskTrouble, public testing::WithParamInterface<std::string> {};

TEST_P(Eviction, FreesAboutWhatIsNeededAndSparesWhatThePolicyPrefers) {
  Fill("plain", 100);
  Fill("timed", 300);
  for (int i = 0; i < 300; ++i) Run({"EXPIRE", Name("timed", i), std::to_string(1000 + i)});
  Reopen();
  for (int i = 280; i < 300; ++i) Run({"APPEND", Name("timed", i), "used"});
  LocalClient listener(*server_);
  listener.Run("SUBSCRIBE __keyevent@0__:evicted");
  Configure("notify-keyspace-events Ee maxdisk 1250000 maxmemory-policy " + GetParam());
  EXPECT_EQ(Run("SET a 1"), Ok());
  EvictAll();

  const int64_t evicted = Info("evicted_keys");
  EXPECT_GT(evicted, 80);
  EXPECT_LT(evicted, 150);
  EXPECT_EQ(Run("DBSIZE"), Integer(401 - evicted));
  for (int i = 0; i < evicted; ++i) EXPECT_EQ(Run({"EXISTS", listener.Receive().elements.at(2).text}), Integer(0));
  if (GetParam().starts_with("volatile")) {
    EXPECT_EQ(Run("KEYS plain*").elements.size(), 100U);
  }
  if (!GetParam().ends_with("random")) {
    EXPECT_EQ(Run("KEYS timed02[89]*").elements.size(), 20U);
  }
}

INSTANTIATE_TEST_SUITE_P(Policy, Eviction,
                         testing::Values("volatile-lru", "volatile-lfu", "volatile-lrm", "volatile-random",
                                         "volatile-ttl", "allkeys-lru", "allkeys-lfu", "allkeys-lrm",
                                         "allkeys-random"));

TEST_F(DiskTrouble, EvictionCountsALargeValueAsFreeAtOnce) {
  for (int i = 0; i < 400; ++i) Run({"HSET", Name("h", i % 4), Name("f", i), ValueOf(i)});
  Configure("maxdisk 1480000 maxmemory-policy allkeys-random");
  EvictAll();
  EXPECT_EQ(Run("DBSIZE"), Integer(3));
}

TEST_F(DiskTrouble, AVolatilePolicyWithNothingToEvictRefuses) {
  Fill("k", 10);
  Configure("maxdisk 1 maxmemory-policy volatile-lru");
  EvictAll();
  EXPECT_EQ(Run("SET a 1"), kOverLimit);
  EXPECT_EQ(Run("DBSIZE"), Integer(10));
}

TEST_F(DiskTrouble, ANearlyFullDiskRefusesGrowthAcrossARestartAndThenResumes) {
  Fill("k", 400);
  files_.SetCapacity(30 << 20);
  Reopen();
  EXPECT_EQ(Run("SET a 1"), kNearlyFull);
  EXPECT_EQ(Run("GET k0001"), Bulk(ValueOf(1)));
  EXPECT_EQ(Run("DEL k0001"), Integer(1));
  files_.SetCapacity(400 << 20);
  server_->SampleSpace();
  EXPECT_EQ(Run("SET a 1"), Ok());
}

TEST_F(DiskTrouble, ALogThatMeetsAFullDiskReleasesTheBallastAndGoesOn) {
  files_.SetCapacity(100 << 20);
  Reopen();
  Fill("k", 10);
  server_->SampleSpace();
  files_.SetCapacity(Info("disk_used"));
  EXPECT_EQ(Run("DEL k0001"), Integer(1));
  Reopen();
  EXPECT_EQ(Run("DBSIZE"), Integer(9));
}

TEST_F(DiskTrouble, ADamagedTableGivesErrorsAndNeverAWrongAnswer) {
  Fill("k", 100);
  Run("COMPACT");
  Close();
  DamageMiddleOf(LargestFile(".sst"));
  Reopen();
  int errors = 0;
  for (int i = 0; i < 100; ++i) {
    const Value reply = Run({"GET", Name("k", i)});
    if (reply.text.starts_with("ERR Corruption")) ++errors;
    else EXPECT_EQ(reply, Bulk(ValueOf(i)));
  }
  EXPECT_GT(errors, 0);
  EXPECT_THAT(Run("KEYS *").text, StartsWith("ERR Corruption"));
}

TEST_F(DiskTrouble, DamageInsideTheLogStopsStartUpAndNamesTheRepair) {
  Fill("k", 20);
  Close();
  DamageMiddleOf(LargestFile(".log"));
  EXPECT_THAT([&] { Reopen(); }, testing::ThrowsMessage<StorageError>(HasSubstr("scoria-admin repair --dir")));
}

TEST_F(DiskTrouble, EverysecSyncsByItself) {
  Run("SET a 1");
  Committer& committer = server_->store().committer();
  while (committer.synced() < committer.committed()) std::this_thread::sleep_for(10ms);
  files_.CutPower();
  Close();
  files_.LoseUnsyncedBytes();
  Reopen();
  EXPECT_EQ(Run("GET a"), Bulk("1"));
}

TEST_F(DiskTrouble, WaitaofSyncsAndAWaitForReplicasLastsUntilItsTimeout) {
  Configure("appendfsync no");
  Run("SET a 1");
  EXPECT_EQ(Run("WAITAOF 0 0 0"), Array({Integer(0), Integer(0)}));
  EXPECT_EQ(Run("WAITAOF 1 0 0"), Array({Integer(1), Integer(0)}));
  EXPECT_EQ(Run("WAIT 0 0"), Integer(0));
  client_->Send("WAIT 1 50");
  EXPECT_EQ(client_->TryReceive(), std::nullopt);
  clock_.Advance(50ms);
  EXPECT_EQ(client_->Receive(), Integer(0));
}

TEST_F(DiskTrouble, InfoTellsColdReadsFromHotOnesAndAScanLeavesTheHotSet) {
  Fill("k", 500);
  Reopen();
  for (int i = 0; i < 3; ++i) Run("GET k0001");
  EXPECT_EQ(Info("cold_reads"), 1);
  EXPECT_EQ(Info("hot_tier_hits"), 2);
  EXPECT_GT(Info("block_cache_misses"), 0);
  EXPECT_EQ(Run("SCAN 0 COUNT 5000").elements.at(1).elements.size(), 500U);
  Run("GET k0001");
  EXPECT_EQ(Info("hot_tier_hits"), 3);
}

}  // namespace
}  // namespace scoria
